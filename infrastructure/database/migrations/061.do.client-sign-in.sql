-- Primary data. Secrets are kept as digests only. The grants themselves are in the log.
create table registered_clients (
  id text primary key,
  name text not null,
  redirect_uris text[] not null,
  secret_digest text,
  registered_at timestamptz not null default clock_timestamp(),
  allowed_at timestamptz
);
create index registered_clients_unused on registered_clients (registered_at)
  where allowed_at is null;

create table authorization_codes (
  digest text primary key,
  consent text not null,
  spent boolean not null default false,
  expires_at timestamptz not null
);

create table refresh_chains (
  grant_id text primary key,
  current text not null,
  steps text not null,
  expires_at timestamptz not null
);

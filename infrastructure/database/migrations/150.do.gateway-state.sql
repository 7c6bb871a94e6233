-- What gateways share between replicas. None of it is worth more than an hour, so no backup has it.
create table upstream_sessions (
  id text primary key,
  key text not null unique,
  server_id text not null,
  caller_id text not null,
  client text not null,
  holder text not null,
  owner text not null,
  sealed text not null,
  is_pinged boolean not null default false,
  used_at timestamptz not null default now()
);
create index on upstream_sessions (server_id, caller_id);
create index on upstream_sessions (client);

create table relayed_messages (
  id text primary key,
  owner text not null,
  sealed text not null,
  sent_at timestamptz not null default now()
);

create table resource_links (
  key text primary key,
  caller_id text not null,
  kind text not null,
  name text not null,
  fingerprint text not null,
  given_at timestamptz not null default now()
);

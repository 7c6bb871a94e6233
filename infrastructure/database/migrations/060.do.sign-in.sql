-- Primary data. Secrets are kept as digests only.
create table sessions (
  digest text primary key,
  id text not null,
  person text not null,
  began_at timestamptz not null,
  used_at timestamptz not null
);
create index sessions_person on sessions (person);

create table sign_in_links (
  digest text primary key,
  id text not null,
  person text not null,
  source text not null,
  issued_by text not null,
  expires_at timestamptz not null
);

-- Who a person is at an OpenID provider, and the teams that their groups there put them in.
create table oidc_identities (
  issuer text not null,
  subject text not null,
  person text not null,
  mapped_teams text[] not null default '{}',
  primary key (issuer, subject),
  unique (issuer, person)
);

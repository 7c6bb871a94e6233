-- Primary data: an email address is erasable, and so kept outside the log.
create table invitation_addresses (
  id text primary key,
  team text not null,
  email text not null,
  expires_at timestamptz not null
);
create index invitation_addresses_email on invitation_addresses (lower(email));
create index invitation_addresses_team on invitation_addresses (team);

-- The keys that sign identity tokens. Primary data: no rebuild touches it.
create table identity_keys (
  generation integer primary key,
  public_jwk text not null,
  -- The private key, under the column names by which a change of encryption key finds it.
  owner text not null,
  sealed text not null,
  signs_from timestamptz not null
);

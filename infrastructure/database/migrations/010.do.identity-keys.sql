-- The keys that sign identity tokens. Primary data: no rebuild touches it.
create table identity_keys (
  generation integer primary key,
  public_jwk text not null,
  sealed_private_key text not null,
  signs_from timestamptz not null
);

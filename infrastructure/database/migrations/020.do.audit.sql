-- The one key that signs checkpoints, and the largest tree that it has signed. Primary data.
create table audit_signer (
  owner text primary key,
  sealed text not null,
  verifier_key text not null,
  signed_size bigint not null default 0,
  signed_root bytea
);

-- The call records that are in no seal yet. A record joins it in the transaction that writes the
-- record, whichever process that is, so none is missed for having committed late.
create table unsealed_calls (
  at timestamptz(3) not null,
  id uuid not null,
  primary key (at, id)
);

create function queue_calls_for_sealing() returns trigger language plpgsql as $$
begin
  insert into unsealed_calls select at, id from written on conflict do nothing;
  return null;
end $$;

create trigger queue_for_sealing after insert on call_records
  referencing new table as written
  for each statement execute function queue_calls_for_sealing();

insert into unsealed_calls select at, id from call_records;

-- Each batch of call records, with its leaf hashes in order. Primary data.
create table call_seals (
  id uuid primary key,
  period tstzrange not null,
  root text not null,
  hashes bytea not null,
  recorded boolean not null default false
);

create index call_seals_by_period on call_seals using gist (period);
create index call_seals_unrecorded on call_seals (id) where not recorded;

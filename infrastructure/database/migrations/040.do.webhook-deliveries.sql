-- Primary data: what each webhook has been sent, and what it is still owed. A message's id comes
-- from an event's id or from audit indexes, which a rebuild or another event store leaves alone.
create table webhook_deliveries (
  webhook_id text collate "C",
  id text collate "C",
  sequence bigint generated always as identity,
  type text not null,
  -- Dropped once it is delivered.
  body text,
  -- On a batch of audit entries: the size of the log that it completes.
  audit_size bigint,
  status text not null default 'pending',
  attempts int not null default 0,
  created_at timestamptz not null default now(),
  next_attempt_at timestamptz,
  last_attempt_at timestamptz,
  http_status int,
  error text,
  primary key (webhook_id, id)
);
create index on webhook_deliveries (webhook_id, sequence);
create index on webhook_deliveries (webhook_id, sequence) where status = 'pending';
create index on webhook_deliveries (webhook_id, audit_size) where audit_size is not null;

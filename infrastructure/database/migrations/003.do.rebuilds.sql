-- Read models that are being built again beside the live ones. A row goes when its tables swap in.
create table projection_rebuilds (
  name text primary key,
  -- Null until its tables have been created.
  version int,
  position text collate "C" not null default '',
  events bigint not null default 0,
  -- When the last event that it holds was written.
  reached_at text,
  requested_at timestamptz not null default now(),
  error text
);

-- The latest rebuild of each read model that reached its end.
create table finished_rebuilds (
  name text primary key,
  events bigint not null,
  requested_at timestamptz not null,
  finished_at timestamptz not null default clock_timestamp()
);

-- Requests for rebuilds that are not in the audit log yet.
create table unrecorded_rebuilds (
  id text primary key,
  actor text not null,
  request_id text not null,
  names text[] not null,
  requested_at text not null
);

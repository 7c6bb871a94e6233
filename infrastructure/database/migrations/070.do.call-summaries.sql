-- Counts of call records, for each period and set of columns in which they save reading. They are
-- derived from `call_records`, so backups leave these three tables out.
create table call_summaries (
  id bigint generated always as identity primary key,
  span interval not null,
  start timestamptz not null,
  -- The columns that the summary's cells are grouped by. The others are null in them.
  shape text[] not null,
  cells integer not null,
  unique (span, start, shape)
);

create table call_summary_cells (
  summary bigint not null,
  caller_type text,
  caller_id text collate "C",
  credential_id text,
  gateway_id text,
  gateway text collate "C",
  gateway_team text,
  server_id text,
  server text collate "C",
  server_team text,
  kind text,
  capability text collate "C",
  fingerprint text,
  calls integer not null,
  -- The calls of each outcome.
  ok integer not null,
  tool_error integer not null,
  error integer not null,
  failed integer not null,
  cancelled integer not null,
  denied integer not null,
  rate_limited integer not null,
  refused integer not null,
  -- Their summed latency: whole numbers, which a float holds exactly and adds faster than a bigint.
  ok_ms float8 not null,
  tool_error_ms float8 not null,
  error_ms float8 not null,
  failed_ms float8 not null,
  cancelled_ms float8 not null
);

-- Every cell has calls. A query says so to use this index, and so one with a filter cannot take it
-- in place of the filter's own, to read a whole summary for a few of its cells.
create index on call_summary_cells (summary) where calls > 0;
create index on call_summary_cells (summary) where tool_error > 0;
create index on call_summary_cells (summary) where error > 0;
create index on call_summary_cells (summary) where failed > 0;
create index on call_summary_cells (summary) where cancelled > 0;
create index on call_summary_cells (summary) where denied > 0;
create index on call_summary_cells (summary) where rate_limited > 0;
create index on call_summary_cells (summary) where refused > 0;
create index on call_summary_cells (kind, summary) where kind <> 'tool';
create index on call_summary_cells (caller_id, summary) where caller_id is not null;
create index on call_summary_cells (gateway, summary) where gateway is not null;
create index on call_summary_cells (gateway_team, summary) where gateway_team is not null;
create index on call_summary_cells (server, summary) where server is not null;
create index on call_summary_cells (server_team, summary) where server_team is not null;
create index on call_summary_cells (hashtext(capability), summary) where capability is not null;
create index on call_summary_cells (hashtext(fingerprint), summary) where fingerprint is not null;

-- The periods in which call records have changed. Summaries of a longer span than `summarised_to`
-- are out of date there. Writers only add rows, so they never wait for each other.
create table call_changes (
  id bigint generated always as identity primary key,
  periods tstzmultirange not null,
  summarised_to interval not null default '0',
  noted_at timestamptz not null default clock_timestamp()
);

-- Runs with its owner's rights, since the gateways of earlier releases have none on these tables.
create function note_call_changes() returns trigger language plpgsql security definer as $$
begin
  if tg_op = 'TRUNCATE' then
    insert into call_changes (periods)
    select tstzmultirange(tstzrange(min(start), max(start + span))) from call_summaries
    having count(*) > 0;
    return null;
  end if;
  insert into call_changes (periods)
  select case when count(*) <= 100 then range_agg(tstzrange(second, second + '1 second'))
    else tstzmultirange(tstzrange(min(second), max(second) + '1 second')) end
  from (select distinct date_bin('1 second', at, 'epoch') from changed) seconds (second)
  having count(*) > 0;
  return null;
end $$;

revoke all on function note_call_changes from public;
do $$ begin
  execute format('alter function note_call_changes set search_path = %I, pg_temp',
    current_schema());
end $$;

create trigger note_inserts after insert on call_records referencing new table as changed
  for each statement execute function note_call_changes();
create trigger note_deletes after delete on call_records referencing old table as changed
  for each statement execute function note_call_changes();
create trigger note_updates_from after update on call_records referencing old table as changed
  for each statement execute function note_call_changes();
create trigger note_updates_to after update on call_records referencing new table as changed
  for each statement execute function note_call_changes();
create trigger note_truncation after truncate on call_records
  for each statement execute function note_call_changes();

-- Covers the records that are there already, and those that a restore is about to load.
insert into call_changes (periods)
select tstzmultirange(tstzrange('epoch', greatest(now(), max(at)), '[]')) from call_records;

-- The indexes that `call_records` is to have. Building one here would stop every replica's inserts
-- for as long as that takes, so a table that is not small gets them later, concurrently.
-- Long values are hashed, which is cheaper, and a capability's name may not fit an index entry.
-- Most calls are to tools and end well, and the primary key finds those.
create view call_indexes (name, definition) as values
  ('call_records_by_caller', '(caller_id, at)'),
  ('call_records_by_fingerprint', '(hashtext(fingerprint), at) where fingerprint is not null'),
  ('call_records_by_capability', '(hashtext(capability), at) where capability is not null'),
  ('call_records_by_gateway_team', '(gateway_team, at) where gateway_team is not null'),
  ('call_records_by_server_team', '(server_team, at) where server_team is not null'),
  ('call_records_by_outcome', $$(outcome, at) where outcome <> 'ok'$$),
  ('call_records_by_kind', $$(kind, at) where kind <> 'tool'$$);

do $$
declare
  wanted record;
begin
  for wanted in select * from call_indexes where pg_relation_size('call_records') < 4e6 loop
    execute format('create index %I on call_records %s', wanted.name, wanted.definition);
  end loop;
end $$;

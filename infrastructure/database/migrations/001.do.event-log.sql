-- The event log. It stays empty when events are kept in EventStoreDB.
-- Data and metadata are JSON in `text`, since `jsonb` refuses \u0000 and lone surrogates.
create table events (
  position bigint primary key,
  revision bigint not null,
  id uuid not null,
  stream text collate "C" not null,
  type text not null,
  data text not null,
  metadata text not null,
  unique (stream, revision)
);

-- The last position given out. A writer holds this row until it commits, so positions follow
-- commit order. With a sequence, a reader could pass a position that commits later.
create table event_counter (
  only_row boolean primary key default true check (only_row),
  position bigint not null
);
insert into event_counter (position) values (0);

-- Gives the position of the last of these events, or null if the stream is at another revision.
-- If they already follow `expected`, in this order, it gives that position and writes nothing.
create function append_events(
  target text, expected bigint, ids uuid[], types text[], payloads text[], notes text[]
) returns bigint language plpgsql as $$
declare
  head bigint;
  latest bigint;
  added integer := cardinality(ids);
begin
  select position into strict head from event_counter for update;
  select revision into latest from events where stream = target order by revision desc limit 1;

  if coalesce(latest, -1) <> expected then
    return (
      select max(position) from events
      where stream = target and revision > expected and revision <= expected + added
      having array_agg(id order by revision) = ids
    );
  end if;

  if current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;
  insert into events (position, revision, id, stream, type, data, metadata)
  select head + e.n, expected + e.n, e.id, target, e.type, e.data, e.metadata
  from unnest(ids, types, payloads, notes) with ordinality as e (id, type, data, metadata, n);
  update event_counter set position = head + added;
  return head + added;
end $$;

-- Only old health checks may be removed. A stream keeps its last event, and so its revision.
create function refuse_rewriting_events() returns trigger language plpgsql as $$
begin
  if tg_op = 'DELETE' and old.stream like 'health-%' and exists (
    select from events where stream = old.stream and revision > old.revision
  ) then
    return old;
  end if;
  raise exception 'The event log is append-only' using errcode = 'restrict_violation';
end $$;

create trigger events_are_kept before update or delete on events
  for each row execute function refuse_rewriting_events();
create trigger events_are_not_truncated before truncate on events
  for each statement execute function refuse_rewriting_events();

-- The last event that a read model holds, as {position, id, stream, revision}. It shows whether the
-- log still is the one that the read model was built from. Release 0.1.0 moves a checkpoint without
-- it, so it carries a position of its own.
alter table projection_checkpoints add column last_event jsonb;
alter table projection_rebuilds add column last_event jsonb;

-- The latest event that was acknowledged before any read model was known to hold it.
alter table log_identity add column last_event jsonb;

-- Set on every row when the log is found to have lost events, until "mcp-ledger recover" has run.
alter table projection_checkpoints add column rolled_back boolean not null default false;

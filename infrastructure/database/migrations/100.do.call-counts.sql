-- How many calls a record stands for. A flood of refusals is counted in few records.
alter table call_records add column calls integer not null default 1;

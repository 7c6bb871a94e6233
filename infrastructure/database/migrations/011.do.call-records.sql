-- One row for each call through a gateway. Primary data: no rebuild touches it, and it outlives
-- the servers, gateways and people that it names.
create table call_records (
  id uuid not null,
  at timestamptz(3) not null,
  caller_type text not null,
  caller_id text collate "C" not null,
  credential_id text not null,
  gateway_id text not null,
  gateway text collate "C" not null,
  gateway_team text,
  server_id text,
  server text collate "C",
  server_team text,
  kind text not null,
  name text not null,
  capability text collate "C",
  fingerprint text,
  outcome text not null,
  reason text,
  latency_ms integer not null,
  request_bytes integer not null,
  response_bytes integer not null,
  trace_id text,
  primary key (at, id)
);

create index call_records_by_gateway on call_records (gateway, at);
create index call_records_by_server on call_records (server, at);

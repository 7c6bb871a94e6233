-- Primary data: tokens are erasable, and so kept outside the log.
create table connections (
  id text collate "C" primary key,
  server_id text not null,
  person text not null,
  binding text not null,
  asked text[] not null,
  granted text[] not null,
  connected_at timestamptz not null,
  version int not null,
  locked_until timestamptz,
  owner text not null,
  sealed text not null,
  unique (server_id, person)
);
create index connections_person on connections (person);

-- A consent link or, once it has a session, the state of the sign-in that the link began.
create table consents (
  digest text primary key,
  person text not null,
  server_id text not null,
  terms text not null,
  drift_watch boolean,
  expires_at timestamptz not null,
  session text,
  owner text,
  sealed text
);

create table detections (
  person text primary key,
  count int not null,
  minute_ends_at timestamptz not null
);

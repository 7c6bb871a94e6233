-- Outside the log: gateways ask for readings here, and a server's serverInfo may never repeat.
create table server_watch (
  server_id text primary key,
  server_infos text[] not null default '{}',
  changed_at timestamptz not null default now(),
  has_new_version boolean not null default false,
  notices int not null default 0,
  due_at timestamptz not null default now(),
  reads int not null default 0,
  failures int not null default 0
);

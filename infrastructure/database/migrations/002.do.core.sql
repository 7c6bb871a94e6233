-- How far each read model has got. The runner creates the read models' own tables.
create table projection_checkpoints (
  name text primary key,
  version int not null,
  tables text[] not null,
  -- The release that last added, changed or removed any read model.
  release text not null default '',
  position text collate "C" not null default '',
  generation int not null default 0,
  halted text,
  confirmed_at timestamptz
);

-- The log that this database was built from.
create table log_identity (
  only_row boolean primary key default true check (only_row),
  identity text not null
);

create table leases (
  name text primary key,
  holder text not null,
  held_until timestamptz not null
);

-- Primary data: erasable, and so kept outside the log.
create table secrets (
  id text primary key,
  owner text not null,
  sealed text not null
);

create table profiles (
  person text primary key,
  name text not null,
  email text
);
create unique index profiles_email on profiles (lower(email));

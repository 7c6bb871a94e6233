-- The words of what is in the catalog. They follow from its texts, and a missing row is made again.
create table catalog_search (
  server text collate "C",
  kind text collate "C",
  fingerprint text collate "C",
  -- The name that agents see, in full and shortened.
  qualified text not null,
  listed text not null,
  name text not null,
  title text not null,
  name_words tsvector not null,
  -- Weighted: A for the name and the title, B the slug, C the description, D all else.
  words tsvector not null,
  primary key (server, kind, fingerprint)
);

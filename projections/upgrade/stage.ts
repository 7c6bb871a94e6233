// A release that changes a read model stages it: the tables get a schema of their own, which comes
// first on that release's search path. The same names then lead each release to its own tables, and
// each keeps its own current. The read models that they have in common, they keep together.
import type { ISql, Sql } from 'postgres';
import { READ_MODELS_LOCK } from '../../application/ports/read-models.js';
import type { Projection } from '../projection.js';
import { allCheckpoints, checkpointOf, type Checkpoint } from '../runner/queries.js';
import {
  createBeside,
  createTables,
  dropTables,
  homeSchema,
  inSchema,
  isStaged,
  keepingReaders,
  quoted,
  replaceTables,
  schemasOf,
  stageOf,
} from '../runner/tables.js';

export interface Release {
  readonly version: string;
  readonly projections: readonly Projection[];
}

const isNewer = (release: string, than: string) => {
  const [a = '', b = ''] = [release, than].map((version) => version.split(/[-+]/)[0]);
  return a.localeCompare(b, 'en', { numeric: true }) > 0;
};

const keysOf = (checkpoints: readonly Checkpoint[]) => checkpoints.map(({ key }) => key);

export const tablesOf = (some: readonly Checkpoint[], home: string, copy: 'live' | 'shadow') =>
  some.flatMap(({ key, tables }) => inSchema(schemasOf(key, home)[copy], tables));

/** How the read models in the database stand to those of `release`. */
export async function survey(sql: ISql, { version, projections }: Release) {
  const all = await allCheckpoints(sql);
  const own = projections.flatMap((projection) => checkpointOf(projection, all) ?? []);
  return {
    own,
    staged: own.filter(({ key }) => isStaged(key)),
    missing: projections.filter((projection) => !checkpointOf(projection, all)),
    outgoing: all.filter((checkpoint) => !own.includes(checkpoint)),
    newerRelease: all.find(({ release }) => isNewer(release, version))?.release,
  };
}

const takeTurn = (tx: ISql) => tx`select pg_advisory_xact_lock(hashtext(${READ_MODELS_LOCK}))`;

/** Drops the read models of older releases, and moves the staged ones into their place. */
export async function finishUpgrade(tx: ISql, release: Release) {
  await takeTurn(tx);
  const { staged, outgoing, newerRelease } = await survey(tx, release);
  if (newerRelease !== undefined || staged.length + outgoing.length === 0) return;
  // All at once and by name, as the runners lock them.
  await tx`select from projection_checkpoints order by name for update`;
  await tx`delete from projection_checkpoints where name = any(${keysOf(outgoing)}::text[])`;
  await tx`delete from projection_rebuilds where name = any(${keysOf(outgoing)}::text[])`;
  for (const { key, name } of staged) {
    await tx`update projection_checkpoints set name = ${name} where name = ${key}`;
    // A rebuild of staged tables begins again.
    await tx`update projection_rebuilds set name = ${name}, version = null where name = ${key}`;
  }
  await tx`update projection_checkpoints set release = ${release.version}`;
  const home = await homeSchema(tx);
  await dropTables(tx, tablesOf([...outgoing, ...staged], home, 'shadow'));
  await replaceTables(tx, tablesOf(outgoing, home, 'live'), tablesOf(staged, home, 'live'), home);
  for (const key of keysOf([...outgoing, ...staged]).filter(isStaged)) {
    await tx.unsafe(`drop schema if exists ${quoted(key)}, ${quoted(schemasOf(key, home).shadow)}`);
  }
}

/**
 * Gives `release` the read models that it lacks, empty, for its runner to fill. Where no other
 * replica can be running, the old ones go at once. If a newer release has dropped them, it changes
 * nothing and names that release: an old replica that restarts must not undo an upgrade.
 */
export const prepareProjections = (sql: Sql, release: Release, isAlone: boolean) =>
  sql.begin(async (tx): Promise<{ newerRelease?: string }> => {
    await takeTurn(tx);
    const { own, missing, outgoing, newerRelease } = await survey(tx, release);
    if (newerRelease !== undefined) return missing.length > 0 ? { newerRelease } : {};
    const home = await homeSchema(tx);
    const rolledBack = [...own, ...outgoing].some((each) => each.rolledBack);
    await keepingReaders(tx, tablesOf(outgoing, home, 'live'), async () => {
      for (const projection of missing) {
        const { name, version, tables } = projection;
        const key = own.length + outgoing.length === 0 ? name : stageOf(projection, home);
        if (isStaged(key)) {
          await createBeside(tx, key, projection);
          // The grants on each table decide who may read it.
          await tx.unsafe(`grant usage on schema ${quoted(key)} to public`);
        } else await createTables(tx, projection);
        await tx`
          insert into projection_checkpoints (name, version, tables, release, rolled_back)
          values (${key}, ${version}, ${Object.keys(tables)}, ${release.version}, ${rolledBack})`;
      }
    });
    if (isAlone) await finishUpgrade(tx, release);
    return {};
  });

/** Empties read models and puts their checkpoints at the start, for a runner to fill them again. */
export async function resetProjections(tx: ISql, projections: readonly Projection[]) {
  const names = projections.map(({ name }) => name);
  await tx`select from projection_checkpoints order by name for update`;
  await tx`
    update projection_checkpoints set position = '', last_event = null,
      generation = generation + 1, halted = null, confirmed_at = null
    where name = any(${names})`;
  await tx`update projection_rebuilds set version = null, position = '', last_event = null`;
  await tx`truncate ${tx(projections.flatMap(({ tables }) => Object.keys(tables)))}`;
}

import { PROJECTIONS } from '../../projections/index.js';
import { resetProjections } from '../../projections/upgrade/stage.js';
import { eventually } from './eventually.js';

/** Every row of every read model, in an order that does not depend on how they were written. */
export async function dumpReadModels(sql) {
  const dump = {};
  for (const table of PROJECTIONS.flatMap(({ tables }) => Object.keys(tables))) {
    const rows = await sql`select to_json(t)::text as row from ${sql(table)} t`;
    dump[table] = rows.map(({ row }) => row).sort();
  }
  return dump;
}

export async function projected({ runner, store }) {
  const head = await store.head();
  await eventually('the projections reach the head', () => runner.reach(head, 1000));
}

/** Empties every read model and waits until the runner has filled them again. */
export async function refillReadModels({ sql, store }) {
  const head = await store.head();
  await sql.begin((tx) => resetProjections(tx, PROJECTIONS));
  await eventually('the read models are filled again', async () => {
    const behind = await sql`select from projection_checkpoints where position < ${head}`;
    return behind.length === 0;
  });
}

/** Waits for the rebuilds that have been asked for, and throws if one stops. */
export const rebuildsFinished = (ledger, seconds = 60) =>
  eventually(
    'the rebuilds finish',
    async () => {
      const rebuilds = (await ledger.list('/projections')).flatMap(({ rebuild }) => rebuild ?? []);
      for (const { error } of rebuilds) if (error) throw new Error(error);
      return rebuilds.length === 0;
    },
    seconds,
  );

import { PROJECTIONS } from '../../projections/index.js';
import { applyBatch } from '../../projections/projection.js';
import { createTables } from '../../projections/runner/tables.js';

async function digestOf(tx, { tables }) {
  const digests = {};
  for (const table of Object.keys(tables)) {
    const [{ digest }] = await tx`
      select count(*) || ' rows, ' || md5(coalesce(string_agg(line, '' order by line), '')) as digest
      from (select md5(t::text) as line from ${tx(table)} t) lines`;
    digests[table] = digest;
  }
  return digests;
}

/** What each read model holds at one instant, and at which position. The load need not pause. */
export const sampleReadModels = (sql) =>
  sql.begin('isolation level repeatable read read only', async (tx) => {
    const checkpoints = await tx`select name, position from projection_checkpoints`;
    const samples = [];
    for (const projection of PROJECTIONS) {
      const checkpoint = checkpoints.find(({ name }) => name === projection.name);
      samples.push({ ...checkpoint, live: await digestOf(tx, projection) });
    }
    return samples;
  });

/** Builds each read model anew, undisturbed, and adds to each sample what it should have held. */
export const addRebuilt = (sql, samples, log) =>
  sql.begin(async (tx) => {
    await tx`create schema undisturbed`;
    await tx`set local search_path = undisturbed`;
    for (const projection of PROJECTIONS) {
      await createTables(tx, projection);
      let reached = '';
      for (const sample of samples.filter(({ name }) => name === projection.name)) {
        const batch = log.filter(
          ({ position }) => position > reached && position <= sample.position,
        );
        if (batch.length > 0) await applyBatch(tx, projection, batch);
        reached = sample.position;
        sample.rebuilt = await digestOf(tx, projection);
      }
    }
  });

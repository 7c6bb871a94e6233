// Each fault does its harm, takes it away again, and says where it landed. It mends nothing else.
import { setTimeout as sleep } from 'node:timers/promises';
import { aim, PAST_STALENESS_MS } from './cluster.js';
import { HALTS } from './halts.js';

async function killAndStart(replica) {
  await replica.kill();
  await replica.start();
}

/** Holds a lock of the database during `work`, which stops a replica at a known statement. */
const holding = ({ postgres }, table, mode, work) =>
  postgres.sql.begin(async (tx) => {
    await tx.unsafe(`lock table ${table} in ${mode} mode`);
    return work();
  });

/** The replica that is in a writing transaction, with a lock that meets `condition`. */
async function replicaWithLock({ postgres: { sql }, replicas }, condition) {
  const rows = await sql.unsafe(`
    select application_name as name from pg_locks join pg_stat_activity using (pid)
      join pg_class c on c.oid = relation
    where backend_xid is not null and ${condition}`);
  return replicas.find(({ name }) => rows.some((row) => row.name === name));
}

const REBUILD_MOMENTS = {
  filling: `mode = 'RowExclusiveLock' and relnamespace = to_regnamespace('public_rebuild')`,
  swapping: `mode = 'AccessExclusiveLock' and not granted`,
};

/** A reader of a live table keeps the rebuild from finishing until `harm` has been done. */
async function duringRebuild({ cluster, random, sample }, harm) {
  await sample();
  const moment = random.pick(Object.keys(REBUILD_MOMENTS));
  const replica = await holding(cluster, 'audit_entries', 'access share', async () => {
    await cluster.replicas[0].client.api('POST', '/projections/rebuild');
    const rebuilding = await aim(`a rebuild is ${moment}`, () =>
      replicaWithLock(cluster, REBUILD_MOMENTS[moment]),
    );
    await harm(rebuilding);
    return rebuilding;
  });
  return { replica, moment };
}

const restart = (mode) =>
  async function ({ cluster: { postgres }, random }) {
    await postgres.stop(mode);
    await sleep(random.between(0, 500));
    await postgres.start();
    return {};
  };

/** Keeps `relays` in their failed state for `ms`. Owners go on through a replica that is well. */
async function outage({ load }, victims, way, ms) {
  if (victims.length === 1) [load.avoided] = victims;
  await sleep(ms);
  for (const { relays } of victims) relays[way].restore();
  load.avoided = undefined;
  return { replica: victims.map(({ name }) => name).join('+'), ms };
}

/** Fails the way to the event store just as an append sets out on it. */
const failStore = (how) =>
  async function (context) {
    const { cluster, random } = context;
    const replica = random.pick(cluster.replicas);
    const victims = random.chance(0.3) ? cluster.replicas : [replica];
    const ms = random.chance(0.3) ? PAST_STALENESS_MS : random.between(1000, 1500);
    const fail = () => victims.forEach(({ relays }) => relays.store[how]());
    await aim('an append', replica.relays.store.before('Edit ', fail));
    return outage(context, victims, 'store', ms);
  };

export const FAULTS = {
  async kill({ cluster, random }) {
    const replica = random.pick(cluster.replicas);
    await sleep(random.between(0, 200));
    await killAndStart(replica);
    return { replica: replica.name };
  },

  /** While the server is read, or as the definitions or the outcome go to the log. */
  async 'kill-refresh'({ cluster, load, history, random }) {
    const replica = random.pick(cluster.replicas);
    const moment = random.pick(['reading', 'DefinitionStored', 'RefreshCompleted']);
    const since = performance.now();
    const refreshes = () =>
      history.commands.filter(
        (each) =>
          each.kind === 'refresh' &&
          each.replica === replica.name &&
          each.sent > since &&
          !each.answered,
      );
    let interrupted;
    const strike = () => {
      interrupted ??= refreshes();
      void replica.kill();
    };
    if (moment !== 'reading') replica.relays.store.before(moment, strike);
    else {
      for (const server of load.servers) {
        server.onListing = () =>
          refreshes().some((each) => each.server === server.slug) && strike();
      }
    }
    await aim('a refresh', () => interrupted);
    for (const server of load.servers) server.onListing = undefined;
    await killAndStart(replica);
    return { replica: replica.name, moment, missed: interrupted.every(({ answered }) => answered) };
  },

  /** With some of a batch's rows written, or all of them but not the checkpoint. */
  async 'kill-projection'({ cluster, random }) {
    const table = random.pick(['catalog_changes', 'audit_entries', 'projection_checkpoints']);
    // The lock can stop both runners between batches instead, so it is let go after each miss.
    const replica = await aim(`a batch waits for ${table}`, () =>
      holding(cluster, table, 'share', async () => {
        await sleep(1000);
        const projecting = await replicaWithLock(cluster, `relname = '${table}' and not granted`);
        await projecting?.kill();
        return projecting;
      }),
    );
    await replica.start();
    return { replica: replica.name, moment: table };
  },

  async 'kill-rebuild'(context) {
    const { replica, moment } = await duringRebuild(context, (each) => each.kill());
    await replica.start();
    return { replica: replica.name, moment };
  },

  async 'drop-rebuild'(context) {
    const drop = ({ relays }) => relays.database.dropConnections();
    const { replica, moment } = await duringRebuild(context, drop);
    return { replica: replica.name, moment };
  },

  'restart-fast': restart('fast'),
  'restart-immediate': restart('immediate'),
  'cut-store': failStore('cut'),
  'freeze-store': failStore('freeze'),

  async 'lose-reply'({ cluster, random }) {
    const replica = random.pick(cluster.replicas);
    await aim('a refresh', replica.relays.store.loseReplyTo('RefreshCompleted'));
    return { replica: replica.name };
  },

  /** One replica hears of nothing for longer than MAX_STALENESS, while the other withdraws. */
  'cut-database'(context) {
    const replica = context.random.pick(context.cluster.replicas);
    replica.relays.database.cut();
    return outage(context, [replica], 'database', PAST_STALENESS_MS);
  },

  ...HALTS,
};

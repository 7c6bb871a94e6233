// What an installation's size, clock and disk can do to its callers.
import { equal, match, ok } from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { appendFileSync, cpSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { concurrently } from '../../../application/concurrently.js';
import { DAY_MS, HOUR_MS } from '../../../domain/time.js';
import { openDatabase } from '../../../infrastructure/database/database.js';
import { migrate } from '../../../infrastructure/database/migrate.js';
import { movableClock } from '../../support/clock.js';
import { eventually } from '../../support/eventually.js';
import { tool } from '../../support/fixture-server.js';
import { silentLog } from '../../support/storage.js';
import { seedCalls, summariseNow } from '../call-seeding.js';
import { cpuMeter } from '../gateway/processes.js';
import { atMost, timed } from '../report.js';
import { times } from './rig.js';

/** The steady caller stays within this many calls a minute. */
const RATE_LIMIT = 2000;

const people = {
  name: 'From 500 to 5,000 people',
  async prepare({ ledger }) {
    const add = (from, to) =>
      concurrently(
        times(to - from, (n) => from + n),
        4,
        (n) => ledger.api('POST', '/people', { name: `Person ${n}`, email: `${n}@example.com` }),
      );
    async function cpuOf(work) {
      for (const _ of times(100, Number)) await work();
      const cpu = cpuMeter(() => [ledger.run.child.pid]);
      for (const _ of times(200, Number)) await work();
      return cpu();
    }
    async function useKey() {
      const { id } = await ledger.api('POST', '/keys', { name: 'brief' });
      await ledger.api('DELETE', `/keys/${id}`);
    }
    const costs = async () => ({
      key: await cpuOf(useKey),
      page: await cpuOf(() => ledger.api('GET', '/people')),
    });
    await add(0, 500);
    return async () => {
      const few = await costs();
      await add(500, 5000);
      const many = await costs();
      const [key, page] = [many.key / few.key, many.page / few.page];
      atMost('CPU of making and revoking a key', key, 1.25, '×');
      atMost('CPU of a page of people', page, 1.25, '×');
      return `a key ${key.toFixed(2)}×, a page ${page.toFixed(2)}×`;
    };
  },
};

const reports = {
  name: '36 reports on a million calls',
  async before({ DATABASE_URL: url, DATA_DIR: dataDir }) {
    const database = await openDatabase(url ? { url } : { dataDir }, silentLog);
    const { sql } = database;
    await migrate(sql);
    await seedCalls(sql, 1_000_000, { spanMs: 89 * DAY_MS });
    await summariseNow(sql);
    await sql`vacuum analyze`;
    await database.close();
  },
  async prepare({ ledger }) {
    const from = new Date(Date.now() - 90 * DAY_MS).toISOString();
    const fingerprint = 'f'.repeat(64);
    return async () => {
      const ms = await timed(async () => {
        const report = () => ledger.api('GET', `/usage?by=caller&from=${from}`);
        for (const { total } of await Promise.all(times(36, report))) ok(total.calls >= 1_000_000);
        equal((await ledger.list(`/calls?fingerprint=${fingerprint}`)).length, 0);
      });
      return `all answered in ${(ms / 1000).toFixed(1)} s`;
    };
  },
};

let clock;
const clockSetBack = {
  name: 'The clock goes back two hours',
  before({ DATA_DIR }) {
    clock = movableClock(DATA_DIR);
    return { ...clock.settings, RATE_LIMIT_PER_KEY: `${RATE_LIMIT}` };
  },
  async prepare({ served }) {
    const { client } = await served('eager', { tools: [tool('echo')] });
    return async () => {
      while ((await client.call('eager__echo')).status === 200);
      await clock.setOffBy(-2 * HOUR_MS);
      const wait = Number((await client.call('eager__echo')).headers.get('retry-after'));
      ok(wait > 0 && wait <= 60, `Retry-After is ${wait}`);
      await sleep(wait * 1000);
      ok((await client.call('eager__echo')).result);
      return `served after the ${wait} s of Retry-After`;
    };
  },
};

const fullDisk = {
  name: 'The disk fills',
  isEmbeddedOnly: true,
  before({ DATA_DIR }, teardown) {
    const disk = join(DATA_DIR, 'disk');
    mkdirSync(disk);
    execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=200m', 'tmpfs', disk]);
    teardown(() => execFileSync('umount', [disk]));
    cpSync(join(DATA_DIR, 'postgres'), join(disk, 'postgres'), { recursive: true });
    return { DATA_DIR: disk };
  },
  async prepare({ ledger, settings }) {
    let teams = 0;
    const addTeam = () => ledger.request('POST', '/teams', { slug: `t${++teams}`, name: 'Team' });
    return async () => {
      const filler = join(settings.DATA_DIR, 'filler');
      try {
        for (;;) appendFileSync(filler, Buffer.alloc(1 << 20));
      } catch (error) {
        equal(error.code, 'ENOSPC');
      }
      const { status, body } = await eventually('a command fails', async () => {
        const answer = await addTeam();
        return answer.status !== 201 && answer;
      });
      equal(`${status} ${body.code}`, '503 storage_unavailable');
      match(body.detail, /disk is full/);
      await sleep(5000);
      rmSync(filler);
      await eventually('commands work again', async () => (await addTeam()).status === 201);
      return '503 until there is room';
    };
  },
};

export const HOST_ROWS = [reports, people, clockSetBack, fullDisk];

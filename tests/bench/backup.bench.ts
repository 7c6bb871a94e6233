// What a health event costs on disk, and how backup and restore grow with an installation.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { existingKeys } from '../../infrastructure/secrets/keys.js';
import { startFixture } from '../support/fixture-server.js';
import { startLedger } from '../support/ledger.js';
import { createStorage } from '../support/storage.js';
import { atMost } from './report.js';

const MAIN = join(import.meta.dirname, '../../interfaces/cli/main.js');
const SIZES = [100_000, 1_000_000];
const CALLS_PER_EVENT = 0.2;
const SERVERS = 100;
const CHECKS_A_YEAR = 365 * 24 * 12;
/** Far less than the larger backup unpacks to, so a command that gathered it would fail. */
const HEAP_MB = 128;
const REPORT_USAGE = `data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.resourceUsage())))`;

const folder = mkdtempSync(join(tmpdir(), 'mcp-ledger-bench-'));

async function measured(env, ...args) {
  const started = performance.now();
  const flags = [`--max-old-space-size=${HEAP_MB}`, '--import', REPORT_USAGE];
  const { stderr } = await promisify(execFile)(process.execPath, [...flags, MAIN, ...args], {
    env,
  });
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.trim().split('\n').at(-1));
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  const cpu = ((userCPUTime + systemCPUTime) / 1e6).toFixed(1);
  console.log(
    `  ${args[0]}: ${seconds} s, ${cpu} s of CPU, ${Math.round(maxRSS / 1024)} MB at most`,
  );
  return maxRSS;
}

/** Copies of a check that the product wrote, each with its own ids, time and latency. */
async function addChecks(sql, from, to) {
  await sql`
    insert into events
    select head + n - ${from}::int + 1, n / ${SERVERS}::int, gen_random_uuid(),
      'health-' || md5((n % ${SERVERS}::int)::text)::uuid, type,
      regexp_replace(replace(data, '"manual"', '"scheduled"'), '"latencyMs":\\d+',
        '"latencyMs":' || (20 + random() * 200)::int),
      replace(json_build_object('version', 1, 'actor', 'system', 'requestId', gen_random_uuid(), 'at',
        to_char(timestamp '2025-01-01' + n * interval '3.007 s', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
      )::text, ' ', '')
    from generate_series(${from}::int, ${to}::int - 1) n,
      (select position as head from event_counter) counter,
      (select type, data from events where data like '%"manual"%' limit 1) model`;
  await sql`update event_counter set position = (select max(position) from events)`;
}

const addCalls = (sql, count) => sql`
  insert into call_records
  select gen_random_uuid(), now() - n * interval '1.003 s', 'user', md5('a')::uuid, md5('b')::uuid,
    md5('c')::uuid, 'agents', null, md5('d')::uuid, 'issue-tracker', 'tools', 'tool',
    'issue-tracker__search', 'search', md5('e') || md5('f'), 'ok', null, n % 200, n % 900, n % 9000
  from generate_series(1, ${count}::int) n`;

const ledger = await startLedger(undefined);
const fixture = await startFixture(undefined);
await ledger.register('issue-tracker', fixture);
await ledger.api('POST', '/servers/issue-tracker/checks');
await fixture.close();
await ledger.core.runner.stop();
const { sql, settings } = ledger.core;
const key = existingKeys(settings).current.toString('base64');
const peaks = [];
try {
  for (const [step, size] of SIZES.entries()) {
    const from = SIZES[step - 1] ?? 0;
    for (let at = from; at < size; at += SIZES[0]) {
      await addChecks(sql, at, at + SIZES[0]);
      await addCalls(sql, SIZES[0] * CALLS_PER_EVENT);
    }
    const [{ events, calls }] = await sql`
      select pg_total_relation_size('events') as events, pg_total_relation_size('call_records') as calls`;
    console.log(`${size} health events and ${size * CALLS_PER_EVENT} call records`);
    const yearly = ((events / size) * CHECKS_A_YEAR) / 1e6;
    console.log(
      `  ${Math.round(events / size)} bytes a check: ${yearly.toFixed(0)} MB a year for a server`,
    );
    console.log(`  ${Math.round(calls / size / CALLS_PER_EVENT)} bytes a call record`);

    const file = join(folder, `${size}.gz`);
    const backup = await measured(ledger.settings, 'backup', file);
    console.log(`  the file: ${(statSync(file).size / 1e6).toFixed(1)} MB`);
    const target = await createStorage({ eventStore: '' });
    const env = { ...target.settings, ENCRYPTION_KEY: key };
    peaks.push({ backup, restore: await measured(env, 'restore', file).finally(target.remove) });
  }
  for (const command of ['backup', 'restore']) {
    atMost(
      `${command}'s memory at ten times the size`,
      peaks[1][command] / peaks[0][command],
      1.5,
      'x',
    );
  }
} finally {
  await ledger.remove();
  rmSync(folder, { recursive: true });
}

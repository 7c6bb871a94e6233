// Every server scenario of the official suite, through a gateway, in all four pairings of eras.
import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LEGACY, MODERN } from '../support/fixture-server.js';
import { startLedger, TEAM } from '../support/ledger.js';
import { startAdapter } from './renaming-adapter.js';
import { RULED_OUT } from './ruled-out.js';
import { startScenarioServer } from './scenario-server.js';

const SUITE = join(import.meta.dirname, 'suite.js');
const NEVER_REACHED = '1000000';

/** Each scenario's checks. The suite's own exit code would overlook those that it does not score. */
async function runSuite(url, revision) {
  const folder = mkdtempSync(join(tmpdir(), 'conformance-'));
  const args = [SUITE, 'server', '--url', url, '--requirements', revision, '--output-dir', folder];
  const printed = await new Promise<string>((done) =>
    execFile(process.execPath, args, { maxBuffer: 2 ** 26 }, (_, out, err) => done(out + err)),
  );
  const results = readdirSync(folder).map((name) => ({
    scenario: /^server-(.+)-\d{4}-\d\d-\d\dT/.exec(name)[1],
    checks: JSON.parse(readFileSync(join(folder, name, 'checks.json'), 'utf8')),
  }));
  rmSync(folder, { recursive: true });
  const announced = Number(/\((\d+) scenarios\)/.exec(printed)?.[1]);
  if (results.length !== announced) throw new Error(`Not every scenario ran:\n${printed}`);
  return results;
}

/** What is not as `ruledOut` expects: a check that fails unlisted, or an entry that excuses none. */
function surprisesIn(results, ruledOut: string[]) {
  const unused = new Set(ruledOut);
  const surprises = [];
  for (const { scenario, checks } of results) {
    for (const { id, status, errorMessage } of checks) {
      if (status !== 'FAILURE' && status !== 'WARNING') continue;
      const entry = [scenario, `${scenario}:${id}`].find((name) => ruledOut.includes(name));
      if (entry) unused.delete(entry);
      else surprises.push(`${status} ${scenario}:${id}: ${errorMessage}`);
    }
  }
  return [...surprises, ...[...unused].map((entry) => `Listed, but does not fail: ${entry}`)];
}

for (const { reason, ...byRevision } of RULED_OUT) {
  console.log(`Ruled out (${new Set(Object.values(byRevision).flat()).size}): ${reason}`);
}

const limits = { RATE_LIMIT_PER_KEY: NEVER_REACHED, RATE_LIMIT_PER_PERSON: NEVER_REACHED };
const ledger = await startLedger(undefined, limits);
try {
  for (const serverRevision of [LEGACY, MODERN]) {
    const slug = `s${serverRevision}`;
    const server = await startScenarioServer(serverRevision, () => ledger.refresh(slug));
    await ledger.register(slug, server);
    const adapter = await startAdapter(await ledger.gateway(slug, { team: TEAM }), slug);
    for (const revision of [LEGACY, MODERN]) {
      const results = await runSuite(adapter.url, revision);
      const ruledOut = RULED_OUT.flatMap((feature) => feature[revision] ?? []);
      const surprises = surprisesIn(results, ruledOut);
      const passed = results
        .flatMap(({ checks }) => checks)
        .filter(({ status }) => status === 'SUCCESS');
      console.log(
        `${surprises.length > 0 ? 'FAIL' : 'ok  '} ${revision} client, ${serverRevision} server:`,
        `${results.length} scenarios, ${passed.length} checks passed, ${ruledOut.length} ruled out`,
      );
      for (const surprise of surprises) console.log(`     ${surprise}`);
      if (surprises.length > 0) process.exitCode = 1;
    }
    adapter.close();
    await server.close();
  }
} finally {
  await ledger.remove();
}

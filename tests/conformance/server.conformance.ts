// Every server scenario of the official suite, through a gateway, in all four pairings of eras.
import { LEGACY, MODERN } from '../support/fixture-server.js';
import { startLedger, TEAM } from '../support/ledger.js';
import { startAdapter } from './renaming-adapter.js';
import { RULED_OUT } from './ruled-out.js';
import { runSuite } from './run-suite.js';
import { startScenarioServer } from './scenario-server.js';

const NEVER_REACHED = '1000000';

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

for (const { reason, server: _, ...byRevision } of RULED_OUT) {
  console.log(`Ruled out (${new Set(Object.values(byRevision).flat()).size}): ${reason}`);
}

const limits = { RATE_LIMIT_PER_KEY: NEVER_REACHED, RATE_LIMIT_PER_PERSON: NEVER_REACHED };
const ledger = await startLedger(undefined, limits);
try {
  for (const serverRevision of [LEGACY, MODERN]) {
    const slug = `s${serverRevision}`;
    const server = await startScenarioServer(serverRevision, () => ledger.refresh(slug));
    await ledger.register(slug, server, { elicitation: true });
    const adapter = await startAdapter(await ledger.gateway(slug, { team: TEAM }), slug);
    for (const revision of [LEGACY, MODERN]) {
      const results = await runSuite(['server', '--url', adapter.url, '--requirements', revision]);
      const ruledOut = RULED_OUT.filter(
        ({ server = serverRevision }) => server === serverRevision,
      ).flatMap((feature) => feature[revision] ?? []);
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
    await adapter.close();
    await server.close();
  }
} finally {
  await ledger.remove();
}

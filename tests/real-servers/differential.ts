import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { LEGACY, MODERN } from '../support/fixture-server.js';
import { differencesBetween, steadied, surprisesIn } from './comparing.js';
import { differencesFor } from './differences.js';
import { renamingOf, UNCHANGED } from './renaming.js';
import { transcriptOf } from './transcript.js';

export const overHttp = (url) => new StreamableHTTPClientTransport(new URL(url));

/**
 * Runs `script` on the transport `direct`, and through `gateway` as a client of each era, and
 * asserts that only the listed differences occur. The runs take turns, unless `atOnce` is set.
 */
export async function compareRuns(t, { script, direct, gateway, varying = [], atOnce = false }) {
  const { slug } = gateway;
  const revisions = [LEGACY, MODERN];
  const runs = [];
  for (const [transport, renaming, revision] of [
    [direct, UNCHANGED, LEGACY],
    ...revisions.map((each) => [gateway.transport(), renamingOf(slug), each]),
  ]) {
    runs.push(transcriptOf(script, transport, renaming, revision));
    if (!atOnce) await runs.at(-1);
  }
  const [expected, ...got] = (await Promise.all(runs)).map((run) => steadied(run, varying));
  for (const [i, revision] of revisions.entries()) {
    const found = differencesBetween(expected, got[i]);
    const surprises = surprisesIn(found, differencesFor(slug, revision), slug);
    t.strictSame(surprises, [], `a client of ${revision} meets only the listed differences`);
  }
}

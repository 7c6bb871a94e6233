import { equal } from 'node:assert/strict';
import { join } from 'node:path';
import { TEAM } from '../../support/ledger.js';
import { startServeProcess } from '../../support/serve-process.js';
import { createStorage } from '../../support/storage.js';
import { legacyCaller, modernCaller } from './callers.js';
import { calling, createLoad, listing, TOOLS } from './load.js';
import { startProgram } from './processes.js';

const NEVER_REACHED = '1000000000';
const TOOLS_PER_SERVER = 500;

export const startUpstream = () => startProgram(join(import.meta.dirname, 'upstream.js'));

/**
 * `mcp-ledger serve` on PostgreSQL, with a gateway that selects `capabilities` tools. Another
 * gateway has the one tool of a 2026-07-28 server.
 */
export async function startOurs(upstream, capabilities = TOOLS) {
  const { settings } = await createStorage();
  const limits = { RATE_LIMIT_PER_KEY: NEVER_REACHED, RATE_LIMIT_PER_PERSON: NEVER_REACHED };
  const NODE_OPTIONS = process.env.BENCH_NODE_OPTIONS;
  const ledger = await startServeProcess({ ...settings, ...limits, NODE_OPTIONS });
  await ledger.api('POST', '/teams', { slug: TEAM, name: 'Tools' });
  await ledger.publish('up', { url: `${upstream}/mcp` });
  await ledger.publish('modern', { url: `${upstream}/modern/1` });
  const servers = [{ slug: 'up' }];
  for (let left = capabilities - TOOLS; left > 0; left -= TOOLS_PER_SERVER) {
    const slug = `filler-${servers.length}`;
    const url = `${upstream}/mcp/${slug}/${Math.min(left, TOOLS_PER_SERVER)}`;
    await ledger.publish(slug, { url }, { timeoutSeconds: 120 });
    servers.push({ slug });
  }
  const up = await ledger.gateway('up', { servers });
  const modern = await ledger.gateway('modern');

  const { pid } = ledger.run.child;
  const ofUp = () => legacyCaller(up.url, up.key);
  const ofModern = () => modernCaller(modern.url, modern.key);
  return {
    ledger,
    handshake: await createLoad(pid, ofUp, calling('up__echo')),
    modern: await createLoad(pid, ofModern, calling('modern__echo')),
    list: await createLoad(pid, ofUp, listing),
  };
}

/** Fails unless every call had its token, its record and, where one is due, its handshake. */
export async function confirmNothingSkipped(upstream, installations) {
  const expected = { handshakes: 0, signedCalls: 0 };
  for (const { ledger, handshake, modern } of installations) {
    const { total } = await ledger.api('GET', '/usage');
    equal(total.calls, handshake.sent + modern.sent, 'Not every call has a record');
    expected.handshakes += handshake.sent;
    expected.signedCalls += total.calls;
  }
  const seen = await (await fetch(`${upstream}/counts`)).json();
  equal(seen.handshakes, expected.handshakes, 'Not every call had its handshake');
  equal(seen.signedCalls, expected.signedCalls, 'Not every call had its token');
}

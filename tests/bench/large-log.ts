import { hash, randomUUID } from 'node:crypto';
import { createCommands, systemCommand } from '../../application/command.js';
import { health } from '../../domain/health/check.js';
import { definitions } from '../../domain/server/events.js';
import { serverDigest } from '../../domain/server/digest.js';
import { approveChanges } from '../../domain/server/changes.js';
import { approve, publish } from '../../domain/server/publishing.js';
import { recordReading } from '../../domain/server/refreshing.js';
import { register } from '../../domain/server/registering.js';
import { servers } from '../../domain/server/server.js';
import { SERVER_DEFAULTS } from '../../domain/server/settings.js';
import { concurrently } from '../../application/concurrently.js';

export const TOOLS = 50;
/** Every tool changes once. */
const RELEASES = 10;
const CHANGED_PER_RELEASE = 5;
/** What is left of 1,000 events a server after its definitions, releases and approvals. */
const CHECKS = 896 - 12 * RELEASES;
const CHECKS_PER_APPEND = 8;

export const toolAt = (slug, index, release) => ({
  description: `Tool ${index} of ${slug}, release ${release}. ${'It does one thing well. '.repeat(20)}`,
  inputSchema: { properties: { query: { type: 'string' } }, type: 'object' },
  name: `tool${index}`,
});

/**
 * Writes 1,000 events for each of `count` servers through the product's own decisions: 50 tools,
 * approved releases that each change five, and checks in between, the servers taking turns.
 */
export async function writeLargeLog(store, count, team, url) {
  const commands = createCommands(store, { catchUp: async () => true, keepPace: async () => {} });
  const all = Array.from({ length: count }, (_, i) => ({
    slug: `s${i}`,
    id: randomUUID(),
    checks: 0,
    listed: [],
  }));
  const everyServer = (work) => concurrently(all, 8, work);
  const decide = ({ slug }, decision) => commands.execute(systemCommand(), servers, slug, decision);

  async function release(server, number, indexes) {
    for (const index of indexes) {
      const text = JSON.stringify(toolAt(server.slug, index, number));
      const fingerprint = hash('sha256', text);
      server.listed[index] = { kind: 'tool', name: `tool${index}`, fingerprint };
      await commands.recordOnce(systemCommand(), definitions, fingerprint, {
        type: 'DefinitionStored',
        data: { text },
      });
    }
    const reading = { definitions: server.listed, skipped: [], warnings: [] };
    const startedAt = new Date().toISOString();
    await decide(server, (state) =>
      recordReading(state, { reading, of: state, startedAt, trigger: 'refresh' }),
    );
  }

  async function check(server, upTo) {
    const data = {
      ok: true,
      latencyMs: 40,
      trigger: 'scheduled',
      httpStatus: 200,
      slug: server.slug,
      endpoint: 0,
    };
    const metadata = { version: 1, ...systemCommand(), at: new Date().toISOString() };
    const length = Math.min(CHECKS_PER_APPEND, upTo - server.checks);
    const checked = () => ({ id: randomUUID(), type: 'HealthChecked', data, metadata });
    const stream = `${health.category}-${server.id}`;
    await store.append(stream, server.checks - 1, Array.from({ length }, checked));
    server.checks += length;
  }

  await everyServer(async (server) => {
    const { slug, id: serverId } = server;
    const settings = { ...SERVER_DEFAULTS, name: slug, url };
    await decide(server, (state) => register(state, { serverId, slug, team, settings }));
    await release(server, 0, Array(TOOLS).keys());
    await decide(server, (state) => publish(state, 'approval_required'));
    await decide(server, (state) => approve(state, serverDigest(state.server, server.listed)));
  });
  for (let number = 1; number <= RELEASES; number++) {
    const first = (number - 1) * CHANGED_PER_RELEASE;
    await everyServer(async (server) => {
      await release(
        server,
        number,
        Array.from({ length: CHANGED_PER_RELEASE }, (_, i) => first + i),
      );
      await decide(server, (state) => approveChanges(state, server.listed));
    });
    const upTo = Math.round((CHECKS * number) / RELEASES);
    while (all[0].checks < upTo) await everyServer((server) => check(server, upTo));
  }
}

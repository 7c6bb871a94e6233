import { isProvisional, type Definition, type Listed } from '../../domain/capability/capability.js';
import { Refusal } from '../../domain/refusal.js';
import { rejudge } from '../../domain/server/refreshing.js';
import type { Registered, ServerRef } from '../../domain/server/server.js';
import { systemCommand } from '../command.js';
import type { Job } from '../jobs.js';
import type { Services } from '../services.js';
import { decideOnServer } from './server-commands.js';

const EVERY_MS = 60_000;

export interface StoredDefinitions {
  readonly servers: () => Promise<readonly (ServerRef & { readonly revision: number })[]>;
  /** What a server lists, each with the verdict that was recorded for it. */
  readonly listedBy: (serverId: string) => Promise<readonly Listed[]>;
  readonly withTexts: (listed: readonly Listed[]) => Promise<readonly Definition[]>;
}

/**
 * Applies this release's rules of validity to stored definitions, without asking any server. It
 * judges all after a start. Later it judges the servers with a check that did not finish, and those
 * that have moved on, which a replica of an earlier release may have read.
 */
export function rejudgingJob(services: Services, stored: StoredDefinitions): Job {
  const judgedAt = new Map<string, number>();

  /** Says whether every verdict is final. */
  async function judge(server: ServerRef, signal: AbortSignal) {
    const listed = await stored.listedBy(server.id);
    const judged = await services.judge(server.id, listed, stored.withTexts, signal);
    const verdicts = judged.filter(({ invalid }, at) => invalid !== listed[at]?.invalid);
    if (verdicts.length > 0) {
      const decide = (state: Registered) => rejudge(state, verdicts);
      await decideOnServer(services, systemCommand(), server, decide, { divisible: true });
    }
    return !judged.some(isProvisional);
  }

  async function run(signal: AbortSignal) {
    for (const server of await stored.servers()) {
      if (signal.aborted || judgedAt.get(server.id) === server.revision) continue;
      try {
        if (await judge(server, signal)) judgedAt.set(server.id, server.revision);
      } catch (err) {
        // A refusal means that the server is busy or was deleted. The next run sees to it.
        if (!(err instanceof Refusal))
          services.log.error({ err, server: server.slug }, 'Not judged');
      }
    }
  }

  return { name: 'definition validity', everyMs: EVERY_MS, run };
}

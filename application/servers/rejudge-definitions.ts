import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Definition, Listed } from '../../domain/capability/capability.js';
import { invalidReason } from '../../domain/capability/validity.js';
import { Refusal } from '../../domain/refusal.js';
import { rejudge } from '../../domain/server/refreshing.js';
import type { Registered, ServerRef } from '../../domain/server/server.js';
import { systemCommand } from '../command.js';
import type { Job } from '../jobs.js';
import type { Services } from '../services.js';
import { decideOnServer } from './server-commands.js';

const EVERY_MS = 60_000;

export interface StoredDefinitions {
  servers(): Promise<readonly (ServerRef & { readonly revision: number })[]>;
  /** What a server lists, each with the verdict that was recorded for it. */
  listedBy(serverId: string): Promise<readonly Definition[]>;
}

/**
 * Applies this release's rules of validity to stored definitions, without asking any server. It
 * judges all after a start, then those of servers that have moved on, which a replica of an earlier
 * release may have read.
 */
export function rejudgingJob(services: Services, stored: StoredDefinitions): Job {
  const judgedAt = new Map<string, number>();

  async function judge(server: ServerRef) {
    const verdicts: Listed[] = [];
    for (const { text, ...listed } of await stored.listedBy(server.id)) {
      const invalid = invalidReason(listed.kind, JSON.parse(text) as Record<string, unknown>);
      if (invalid !== listed.invalid) verdicts.push({ ...listed, invalid });
      // The job yields between definitions, since this replica also serves calls.
      await nextTurn();
    }
    if (verdicts.length === 0) return;
    const decide = (state: Registered) => rejudge(state, verdicts);
    await decideOnServer(services, systemCommand(), server, decide, { divisible: true });
  }

  async function run(signal: AbortSignal) {
    for (const server of await stored.servers()) {
      if (signal.aborted || judgedAt.get(server.id) === server.revision) continue;
      try {
        await judge(server);
        judgedAt.set(server.id, server.revision);
      } catch (err) {
        // A refusal means that the server is busy or was deleted. The next run sees to it.
        if (!(err instanceof Refusal))
          services.log.error({ err, server: server.slug }, 'Not judged');
      }
    }
  }

  return { name: 'definition validity', everyMs: EVERY_MS, run };
}

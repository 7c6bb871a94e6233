import { randomUUID } from 'node:crypto';
import { isReviewedByTeam, type TeamPermission } from '../../domain/access/permissions.js';
import { urlProblem } from '../../domain/address/server-url.js';
import { capabilityKey } from '../../domain/capability/capability.js';
import { existing, invalid, Refusal } from '../../domain/refusal.js';
import * as decide from '../../domain/release/release-decisions.js';
import {
  evolveRelease,
  isReleaseEvent,
  releaseAt,
  type Release,
} from '../../domain/release/release.js';
import { forTeam } from '../../domain/review/team-review.js';
import { isRejectedText } from '../../domain/server/capability-state.js';
import type { ServerEvent } from '../../domain/server/events.js';
import { knownAs, type Registered, type ServerRef } from '../../domain/server/server.js';
import { systemCommand } from '../command.js';
import { cosmeticAmong } from '../review/cosmetic.js';
import { decideOnServer, onServer } from '../servers/server-commands.js';
import { storeDefinitions, unstored } from '../servers/store-definitions.js';
import type { Services } from '../services.js';
import { useCase } from '../use-case.js';
import { readRelease } from './read-release.js';

/** Checks the members of a release's body beside its definitions. */
type FieldsOf<Fields> = (given: unknown) => Fields;

/** The texts are stored first, and the release is then one append: it is recorded whole or not at all. */
export const submitRelease = useCase(
  onServer('deploy_servers'),
  async (asked, body: Buffer, fieldsOf: FieldsOf<{ label: string; url?: string | undefined }>) => {
    const { services, asker, server } = asked;
    const { fields, ...reading } = await readRelease(services, server, body);
    const { label, url: named } = fieldsOf(fields);
    const url = named === server.url ? undefined : named;
    const problem = url === undefined ? undefined : urlProblem(url, services.addressPolicy());
    if (problem) throw invalid('url', problem.message, problem.code);
    const isCosmetic = (await cosmeticAmong(services, asked, reading.definitions)) ?? (() => false);
    const submitted = { ...reading, id: randomUUID(), label, url, isCosmetic };
    const submit = (state: Registered) => decide.submitRelease(state, submitted, Date.now());
    // A release that would be refused, or is known, stores nothing.
    if (submit(asked).length > 0)
      await storeDefinitions(services, asker, unstored(asked, reading.definitions));
    await asked.reauthorise();
    const { after } = await decideOnServer(services, asker, server, submit);
    return existing(
      decide.releaseWith(after, decide.releaseDigest(after, submitted), Date.now()),
      'release',
    );
  },
);

/** Says what of a release is not approved. It stores nothing. */
export const checkRelease = useCase(
  onServer('read'),
  async (asked, body: Buffer, fieldsOf: FieldsOf<unknown>) => {
    const { fields, definitions, skipped, warnings } = await readRelease(
      asked.services,
      asked.server,
      body,
    );
    fieldsOf(fields);
    const unapproved = decide
      .unapprovedOf(
        isReviewedByTeam(asked.asker.access, asked.server) ? forTeam(asked) : asked,
        definitions,
        Date.now(),
      )
      .map((found) => {
        const { kind, name, fingerprint } = found;
        const isKnown = asked.capabilities.get(capabilityKey(found))?.approved !== undefined;
        const status = isRejectedText(knownAs(asked, found), fingerprint)
          ? 'rejected'
          : isKnown
            ? 'changed'
            : 'new';
        return { kind, name, fingerprint, status } as const;
      });
    return { listed: definitions.length, unapproved, skips: skipped, warnings };
  },
);

/** A use case that is one decision on a release. It gives the release as the decision left it. */
const releaseDecision = <Input extends unknown[]>(
  permission: TeamPermission,
  decision: (state: Registered, id: string, now: number, ...input: Input) => ServerEvent[],
) =>
  useCase(
    onServer(permission),
    async ({ services, asker, server }, id: string, ...input: Input) => {
      const now = Date.now();
      const { before, after, events } = await decideOnServer(services, asker, server, (state) =>
        decision(state, id, now, ...input),
      );
      // The server's state forgets a release that has ended.
      const ended = () =>
        events
          .filter(isReleaseEvent)
          .reduce<Release | undefined>(evolveRelease, before.releases.get(id));
      return releaseAt(existing(after.releases.get(id) ?? ended(), 'release'), now);
    },
  );

export const approveRelease = releaseDecision(
  'approve_changes',
  (state, id, now, reviewed: Parameters<typeof decide.approveRelease>[2]) =>
    decide.approveRelease(state, id, reviewed, now),
);
export const rejectRelease = releaseDecision('approve_changes', (state, id, now, note: string) =>
  decide.rejectRelease(state, id, note, now),
);
export const withdrawRelease = releaseDecision('edit_servers', decide.withdrawRelease);
export const finishRelease = releaseDecision('finish_releases', decide.finishRelease);

/** Records the deadlines that have passed. They hold from their moment on in any case. */
export async function endLapsedReleases(services: Services, servers: readonly ServerRef[]) {
  for (const server of servers) {
    await decideOnServer(services, systemCommand(), server, (state) =>
      decide.endLapsed(state, Date.now()),
    ).catch((error: unknown) => {
      // A refusal means that the server is busy or was deleted. The next run sees to it.
      if (!(error instanceof Refusal)) throw error;
    });
  }
}

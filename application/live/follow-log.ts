import { personWithEmail } from '../../domain/access/access.js';
import { streamCategory, streamId, type Position, type Recorded } from '../../domain/events.js';
import { health, type HealthChecked } from '../../domain/health/check.js';
import {
  aboutServer,
  announcementsOf,
  invitationsTouchedBy,
  TO_EVERYONE,
  type Announcement,
} from '../../domain/live/announcements.js';
import { ANYTHING } from '../../domain/live/updates.js';
import type { EventStore } from '../ports/event-store.js';
import type { Services } from '../services.js';

type Check = Pick<HealthChecked['data'], 'error' | 'listingError'>;

const EVENTS_AT_ONCE = 2000;
const STATUS_EVERY_MS = 1000;

export interface Following extends Pick<Services, 'snapshot' | 'authority' | 'addresses'> {
  readonly store: EventStore;
  /** The position up to which every read model that has not halted holds the log. */
  readonly projected: () => Position;
  readonly projections: () => Promise<{ state: string; generation: number; rebuild: unknown }[]>;
  /** The last check of each server, by id. */
  readonly checks: () => Promise<ReadonlyMap<string, Check>>;
}

const verdictOf = (check: Check | undefined) =>
  check && [check.error?.code, check.listingError?.code].join();

/**
 * Begins to follow the read models. Gives the function that says what they have come to show since
 * it was last called.
 */
export async function followLog(following: Following) {
  const { store, snapshot, authority, addresses, projected } = following;
  let position = projected();
  const checks = new Map(await following.checks());
  let status = await readStatus();

  async function readStatus() {
    const all = await following.projections();
    return {
      at: performance.now(),
      states: all
        .map(({ state, generation, rebuild }) => [state, generation, rebuild !== undefined])
        .join(),
      progress: JSON.stringify(all.map(({ rebuild }) => rebuild)),
    };
  }

  /** A read model that has caught up or been rebuilt can show anything anew. */
  async function ofProjections(): Promise<Announcement[]> {
    if (performance.now() - status.at < STATUS_EVERY_MS) return [];
    const before = status;
    status = await readStatus();
    if (status.states !== before.states) return [TO_EVERYONE];
    return status.progress === before.progress ? [] : [{ topic: 'projections' }];
  }

  /** A check that finds what the last one found shows only on its server's own pages. */
  function ofCheck({ stream, data }: Recorded): Announcement[] {
    const id = streamId(stream);
    const isRoutine = verdictOf(checks.get(id)) === verdictOf(data as Check);
    checks.set(id, data as Check);
    const server = snapshot.current().catalog.get(id)?.server;
    if (server === undefined) return [];
    const { slug, team } = server;
    return [isRoutine ? { topic: 'checks', server: slug, team } : aboutServer(server)];
  }

  /** No event names the person who is invited, since an address must be erasable. */
  async function toInvitees(event: Recorded): Promise<Announcement[]> {
    const found: Announcement[] = [];
    for (const { team, ids } of invitationsTouchedBy(event, authority.latest())) {
      for (const { id, email } of await addresses.inTeam(team)) {
        const person = personWithEmail(authority.latest(), email)?.id;
        if (ids.includes(id)) found.push({ ...ANYTHING, person });
      }
    }
    return found;
  }

  async function ofEvents(): Promise<Announcement[]> {
    const to = projected();
    if (to <= position) return [];
    const read = await store.readAll(position || undefined, EVENTS_AT_ONCE);
    const events = read.filter((event) => event.position <= to);
    const { catalog } = await snapshot.sync();
    const servers = Array.from(catalog.values(), ({ server }) => server);
    const published = servers.filter(({ status }) => status === 'published');
    const found: Announcement[] = [];
    for (const event of events) {
      if (streamCategory(event.stream) === health.category) found.push(...ofCheck(event));
      found.push(...announcementsOf(event, authority.latest(), published));
      found.push(...(await toInvitees(event)));
    }
    position = events.at(-1)?.position ?? to;
    return found;
  }

  return async () => [...(await ofEvents()), ...(await ofProjections())];
}

import {
  ACCESS_AGGREGATES,
  NO_ACCESS,
  personNamedBy,
  statesOf,
  withStates,
  type StreamState,
} from '../../domain/access/access-states.js';
import { people } from '../../domain/access/person.js';
import { platform } from '../../domain/access/platform.js';
import { streamCategory, streamId, type Recorded } from '../../domain/events.js';
import { createSharedRuns } from '../../domain/shared-runs.js';
import { NEW_CATEGORY_PREFIX, readEvent } from '../../domain/streams.js';
import { UnreadableEvent } from '../../domain/upcast.js';
import type { Commands } from '../command.js';
import type { EventStore } from '../ports/event-store.js';
import type { Profiles } from '../ports/profiles.js';
import type { LiveSnapshot } from '../ports/snapshot.js';

const EVENTS_AT_ONCE = 2000;
const NOT_AHEAD = { access: NO_ACCESS, position: '' };

/** Where the right to act comes from. Gateways never use it: they read only their snapshot. */
export type Authority = ReturnType<typeof createAuthority>;

/** Adds to the snapshot's access rules what the log holds beyond it, which is usually nothing. */
export function createAuthority(
  store: EventStore,
  commands: Commands,
  { snapshot, profiles }: { snapshot: LiveSnapshot; profiles: Profiles },
) {
  let ahead = NOT_AHEAD;

  function furthest() {
    const position = snapshot.accessPosition();
    if (position < ahead.position) return ahead;
    ahead = NOT_AHEAD;
    return { access: snapshot.current().access, position };
  }

  /** An unreadable stream gives no rights. The platform's holds suspensions, so it stops all. */
  async function statesChangedBy(events: readonly Recorded[]) {
    // A kind of stream from a later release could take rights away, so it stops this reader too.
    for (const event of events) if (event.stream.startsWith(NEW_CATEGORY_PREFIX)) readEvent(event);
    const states: StreamState[] = [];
    const namedIn = new Map(events.map(({ stream }) => [stream, [] as string[]]));
    for (const event of events) {
      const person = personNamedBy(event);
      if (person !== undefined) namedIn.get(event.stream)?.push(person);
    }
    for (const [stream, named] of namedIn) {
      const kind = ACCESS_AGGREGATES.find(({ category }) => category === streamCategory(stream));
      if (kind === undefined) continue;
      const loaded = await commands.load(kind, streamId(stream)).catch((error: unknown) => {
        if (!(error instanceof UnreadableEvent) || kind.category === platform.category) throw error;
      });
      states.push({ stream, state: loaded?.state, named });
    }
    return states;
  }

  async function catchUp() {
    const head = (await store.head()) ?? '';
    for (let known = furthest(); known.position < head; known = furthest()) {
      const events = await store.readAll(known.position || undefined, EVENTS_AT_ONCE);
      const states = await statesChangedBy(events);
      const names = await profiles.load(statesOf(people, states).map(([id]) => id));
      const position = events.at(-1)?.position ?? head;
      if (position > ahead.position) {
        ahead = { access: withStates(known.access, states, names), position };
      }
    }
    return furthest().access;
  }

  const confirmed = createSharedRuns(catchUp).run;

  return {
    /** The latest access rules that this replica has seen. They must not decide anyone's rights. */
    latest: () => furthest().access,
    /** The rules with all that was acknowledged before the call, even if the projections lag. */
    confirmed,
    /** The rules for a request that changes nothing: the snapshot's, as long as it is fresh. */
    async forReading() {
      await snapshot.sync();
      return snapshot.isFresh() ? furthest().access : confirmed();
    },
  };
}

import { hash } from 'node:crypto';
import type { CapabilityRef } from '../../domain/capability/capability.js';
import { stringOf, type RawJson } from '../../domain/json/raw-json.js';
import { blockOn } from '../../domain/server/blocks.js';
import type { Broadcast } from '../ports/broadcast.js';
import type { Snapshot } from '../ports/snapshot.js';
import { STALE, type Admission, type Admitted } from './admission.js';
import { isRefused, refusal, type Ending } from './ending.js';

const BLOCKED = refusal(
  'blocked',
  'The call was cut off, as what it called has been blocked. The server may have run it.',
);

/** What names a request among all that are under way. */
interface RequestRef {
  readonly caller: Admitted;
  readonly session: string | undefined;
  readonly id: RawJson;
}

export interface Flight {
  readonly request: RequestRef & { keepAlive(): void };
  /** When the call began to wait, by the monotonic clock. */
  readonly since: number;
  readonly serverId: string;
  /** What it calls: a capability, and for a read also the resource. */
  readonly called: readonly CapabilityRef[];
  /** Whether the call counts among its server's. */
  hasPlace: boolean;
  /** How many of its questions wait for the person. */
  questions: number;
  isStopped: boolean;
  /** Ends the call. `why` tells the caller why, unless they cancelled it or are gone. */
  readonly stop: (why?: Ending) => void;
}

/** The name holds the credential, so knowing another's session is not enough to stop its calls. */
const requestName = ({ caller: { credentialId, gateway }, session, id }: RequestRef) =>
  hash('sha256', JSON.stringify([credentialId, gateway.id, session, stringOf(id) ?? [id]]));

/** The calls that this replica is waiting for. */
export function createInFlight(perServer: number, cancellations: Broadcast) {
  // Arrays, not sets: a set's outgrown tables keep what they once held until the next full
  // collection, and a flight holds its whole request and response.
  const byServer = new Map<string, Flight[]>();
  const all = () => [...byServer.values()].flat();
  /** A flight's name is worked out when a cancellation comes, since most calls never see one. */
  const names = new WeakMap<Flight, string>();

  /**
   * One caller may take all of a server's places, but not shut others out by it. For a caller with
   * under a tenth of them, no other caller's calls count as more than a tenth.
   */
  function hasPlaceFor({ request }: Flight, flights: readonly Flight[]) {
    const taken = new Map<string, number>();
    for (const { hasPlace, request: other } of flights) {
      const { id } = other.caller.principal;
      if (hasPlace) taken.set(id, (taken.get(id) ?? 0) + 1);
    }
    const tenth = Math.floor(perServer / 10);
    const most = (taken.get(request.caller.principal.id) ?? 0) < tenth ? tenth : Infinity;
    return [...taken.values()].reduce((sum, count) => sum + Math.min(count, most), 0) < perServer;
  }

  /** If several requests bear the name, there is no telling whose is meant, and none is stopped. */
  function cancelNamed(name: string): boolean {
    const named = all().filter((flight) => {
      if (!names.has(flight)) names.set(flight, requestName(flight.request));
      return names.get(flight) === name;
    });
    if (named.length === 1) named[0]?.stop();
    return named.length > 0;
  }
  cancellations.listen(cancelNamed);

  return {
    all,

    takePlace(flight: Flight) {
      const flights = byServer.get(flight.serverId) ?? [];
      return (flight.hasPlace = flights.length <= perServer || hasPlaceFor(flight, flights));
    },

    add(flight: Flight) {
      const flights = byServer.get(flight.serverId);
      if (flights) flights.push(flight);
      else byServer.set(flight.serverId, [flight]);
    },

    remove(flight: Flight) {
      const flights = byServer.get(flight.serverId) ?? [];
      flights.splice(flights.indexOf(flight), 1);
      if (flights.length === 0) byServer.delete(flight.serverId);
    },

    /** The request may be on another replica. Only a session names it well enough to ask. */
    cancel(request: RequestRef) {
      const name = requestName(request);
      if (!cancelNamed(name) && request.session !== undefined) cancellations.send(name);
    },

    /** Sends a byte to each caller who has waited for `ms` or longer. */
    keepAlive(ms: number) {
      const before = performance.now() - ms;
      for (const { request, since } of all()) if (since <= before) request.keepAlive();
    },

    /** Stops what is blocked, and the calls of whoever may no longer use their gateway. An outage stops none. */
    review({ readmit }: Admission, { catalog }: Snapshot) {
      for (const flight of all()) {
        const caller = readmit(flight.request.caller, true);
        const server = catalog.get(flight.serverId)?.server;
        if (isRefused(caller) && caller !== STALE) flight.stop(caller);
        else if (server?.blocks && flight.called.some((ref) => blockOn(server, ref)))
          flight.stop(BLOCKED);
      }
    },
  };
}

export type InFlight = ReturnType<typeof createInFlight>;

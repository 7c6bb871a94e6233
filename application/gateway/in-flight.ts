import { hash } from 'node:crypto';
import { stringOf, type RawJson } from '../../domain/json/raw-json.js';
import type { Broadcast } from '../ports/broadcast.js';
import { STALE, type Admission, type Admitted } from './admission.js';
import { isRefused, type Refused } from './ending.js';

/** What names a request among all that are under way. */
interface RequestRef {
  readonly caller: Admitted;
  readonly session: string | undefined;
  readonly id: RawJson;
}

export interface Flight {
  readonly request: RequestRef;
  readonly serverId: string;
  isStopped: boolean;
  /** Ends the call. `refused` tells the caller why, unless they cancelled it or are gone. */
  readonly stop: (refused?: Refused) => void;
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
    hasRoom: (serverId: string) => (byServer.get(serverId)?.length ?? 0) < perServer,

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

    /** Stops the calls of whoever may no longer use their gateway. An outage stops none. */
    review({ readmit }: Admission) {
      for (const flight of all()) {
        const caller = readmit(flight.request.caller, true);
        if (isRefused(caller) && caller !== STALE) flight.stop(caller);
      }
    },
  };
}

export type InFlight = ReturnType<typeof createInFlight>;

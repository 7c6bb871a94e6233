import { hash, randomUUID } from 'node:crypto';
import type { Broadcast } from '../../application/ports/broadcast.js';
import { stringOf, type RawJson } from '../../domain/json/raw-json.js';
import type { RpcError } from './errors.js';
import type { Exchange } from './exchange.js';

export const SESSION_HEADER = 'mcp-session-id';

/**
 * A session is only a name that tells one client's request ids from another's. Nothing is kept
 * under it and it grants nothing, so every replica accepts it, for ever.
 */
export const newSessionId = () => randomUUID();

interface Flight {
  readonly exchange: Exchange;
  readonly serverId: string;
  /** With `error` the caller is told why; without, it asked for this or is gone. */
  stop(error?: RpcError): void;
}

type Sender = Pick<Exchange, 'request' | 'caller'>;

const sessionOf = ({ request }: Sender) => request.headers[SESSION_HEADER];

/** Holds the credential, so a caller who knows another's session still cannot name its requests. */
function requestName(sender: Sender, id: RawJson): string {
  const { credentialId, gateway } = sender.caller;
  const parts = [credentialId, gateway.id, sessionOf(sender), stringOf(id) ?? [id]];
  return hash('sha256', JSON.stringify(parts));
}

/** The calls that this replica is waiting for. */
export function createInFlight(perServer: number, cancellations: Broadcast) {
  // Not sets: a set's outgrown tables keep what they once held until the next full collection,
  // and a flight holds its whole request and response.
  const byServer = new Map<string, Flight[]>();
  const all = () => [...byServer.values()].flat();
  /** Worked out when a cancellation comes, since most calls never see one. */
  const names = new WeakMap<Flight, string>();

  /** If several requests bear the name, there is no telling whose is meant, and none is stopped. */
  function cancelNamed(name: string): boolean {
    const named = all().filter((flight) => {
      if (!names.has(flight)) names.set(flight, requestName(flight.exchange, flight.exchange.id));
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

    /** The request may be on another replica. Only a session names it surely enough to ask there. */
    cancel(sender: Sender, id: RawJson) {
      const name = requestName(sender, id);
      if (!cancelNamed(name) && sessionOf(sender) !== undefined) cancellations.send(name);
    },
  };
}

export type InFlight = ReturnType<typeof createInFlight>;

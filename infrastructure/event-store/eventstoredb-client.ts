import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Credentials, EventStoreDBClient } from '@eventstore/db-client';
import { StartupError } from '../startup-error.js';
import { ATTEMPT_TIMEOUT_MS } from './store-rules.js';

/** `throwOnAppendFailure` is left out: turned off, it hides conflicts. */
const OPTIONS = [
  'connectionName',
  'defaultDeadline',
  'discoveryInterval',
  'gossipTimeout',
  'keepAliveInterval',
  'keepAliveTimeout',
  'maxDiscoverAttempts',
  'nodePreference',
  'tls',
  'tlsCAFile',
  'tlsVerifyCert',
  'userCertFile',
  'userKeyFile',
];
const URL_PARTS = /^esdb(\+discover)?:\/\/(?:([^:]*):(.*)@)?([^@?]+)(?:\?([^@]*))?$/;
const EXAMPLE = 'esdb://user:password@host:2113?tls=true';

/** The members of client 6.2.1 that are wrapped below. Its version is pinned. */
interface Internals {
  supports: () => Promise<boolean>;
  handleError: (client: unknown, error: Error) => Promise<void>;
  createChannel: () => Promise<{ close(): void }>;
}

const flat = (option: string) => option.toLowerCase().replaceAll(/[_-]/g, '');

/** The client prints its connection string in warnings, so it gets one without credentials. */
function parse(url: string): {
  client: EventStoreDBClient;
  timeoutMs: number;
  credentials?: Credentials;
} {
  const [, discover = '', username, password = '', hosts, query] = URL_PARTS.exec(url) ?? [];
  if (!hosts) throw new StartupError(`EVENTSTORE_URL must look like ${EXAMPLE}`);
  const options = new Map([...new URLSearchParams(query)].map(([key, is]) => [flat(key), is]));
  const unknown = [...options.keys()].find((key) => !OPTIONS.some((name) => flat(name) === key));
  if (unknown !== undefined) {
    throw new StartupError(
      `EVENTSTORE_URL has the option "${unknown}", which is not one of ${OPTIONS.join(', ')}.`,
    );
  }
  try {
    const address = `esdb${discover}://${hosts.replace(/\/$/, '')}${query ? `?${query}` : ''}`;
    const client = EventStoreDBClient.connectionString(address);
    const timeoutMs = parseInt(options.get('defaultdeadline') ?? `${ATTEMPT_TIMEOUT_MS}`);
    if (username !== undefined) {
      const credentials = {
        username: decodeURIComponent(username),
        password: decodeURIComponent(password),
      };
      return { client, timeoutMs, credentials };
    }
    // Without TLS these are never sent. With it they would override a user certificate.
    if (options.get('tls') !== 'false') return { client, timeoutMs };
    return { client, timeoutMs, credentials: { username: 'none', password: 'none' } };
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    // A parse error quotes the text at fault, which may be a misplaced password.
    const cause = 'expected' in error ? `expected ${String(error.expected)}` : error.message;
    throw new StartupError(`EVENTSTORE_URL is not valid (${cause}). An example: ${EXAMPLE}`);
  }
}

/** A client that connects on first use, and the options that every call must carry. */
export function createClient(url: string) {
  const { client, timeoutMs, credentials } = parse(url);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const internals = client as unknown as Internals;
  const { handleError, createChannel } = internals;
  let channel: ReturnType<typeof createChannel> | undefined;

  // Credentials on a call select the plain Append; this does so when there are none to give.
  // BatchAppend ignores deadlines, and one failure in it can reject unrelated appends.
  internals.supports = async () => false;
  // The client neither awaits this nor guards an append against the channel that this closes.
  // Either would be an unhandled rejection; in a turn of its own it cannot cut into an append.
  internals.handleError = (...failure) =>
    nextTurn()
      .then(() => handleError(...failure))
      .catch(() => {});
  internals.createChannel = () => (channel = createChannel());

  return {
    client,
    timeoutMs,
    closed: closing.signal,
    /** A follower would answer from the past, even that a stream does not exist. */
    call: { requiresLeader: true, ...(credentials && { credentials }) },
    close() {
      closing.abort();
      channel?.then((open) => setImmediate(() => open.close())).catch(() => {});
    },
  };
}

export type Connection = ReturnType<typeof createClient>;

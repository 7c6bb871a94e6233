import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { EventStoreDBClient, type ReadAllOptions } from '@eventstore/db-client';
import streams, { type ReadReq } from '@eventstore/db-client/generated/streams_pb.js';
import { OUR_STREAMS } from '../../domain/streams.js';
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

/** The server looks at `maxSearchWindow` events in one step, and by default at only 32. */
export const FILTER = { regex: OUR_STREAMS.source, maxSearchWindow: 2000 };

interface Reader {
  read(request: ReadReq, ...rest: unknown[]): unknown;
}

/** The members of client 6.2.1 that are wrapped below. Its version is pinned. */
interface Internals {
  supports: () => Promise<boolean>;
  handleError: (client: unknown, error: Error) => Promise<void>;
  createChannel: () => Promise<{ close(): void }>;
  callArguments: unknown;
  GRPCStreamCreator: (service: unknown, name: string, open: (rpc: Reader) => unknown) => unknown;
}

/** The server can filter a read of `$all`, but this client asks that only of subscriptions. */
function readFiltered(client: EventStoreDBClient, options: ReadAllOptions) {
  const { callArguments, GRPCStreamCreator } = client as unknown as Internals;
  const { FilterOptions } = streams.ReadReq.Options;
  const filter = new FilterOptions()
    .setStreamIdentifier(new FilterOptions.Expression().setRegex(FILTER.regex))
    .setMax(FILTER.maxSearchWindow);
  const filtering = (rpc: Reader): Reader => ({
    read(request, ...rest) {
      request.getOptions()?.setFilter(filter);
      return rpc.read(request, ...rest);
    },
  });
  const create: typeof GRPCStreamCreator = (service, name, open) =>
    GRPCStreamCreator(service, name, (rpc) => open(filtering(rpc)));
  const read = client.readAll.call({ callArguments, GRPCStreamCreator: create }, options);
  return Object.assign(read, { filtered: true });
}

const flat = (option: string) => option.toLowerCase().replaceAll(/[_-]/g, '');

/** The client prints its connection string in warnings, so it gets one without credentials. */
function parse(url: string) {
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
    const isSecure = options.get('tls') !== 'false';
    // Without TLS the made-up ones are never sent. With it they would override a user certificate.
    const credentials =
      username === undefined && isSecure
        ? undefined
        : {
            username: decodeURIComponent(username ?? 'none'),
            password: decodeURIComponent(password),
          };
    return { client, timeoutMs, isSecure, credentials };
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    // A parse error quotes the text at fault, which may be a misplaced password.
    const cause = 'expected' in error ? `expected ${String(error.expected)}` : error.message;
    throw new StartupError(`EVENTSTORE_URL is not valid (${cause}). An example: ${EXAMPLE}`);
  }
}

/** A client that connects on first use, and the options that every call must carry. */
export function createClient(url: string) {
  const { client, timeoutMs, isSecure, credentials } = parse(url);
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
    readFiltered: (options: ReadAllOptions) => readFiltered(client, options),
    timeoutMs,
    isSecure,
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

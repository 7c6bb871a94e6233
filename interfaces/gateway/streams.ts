import { finished } from 'node:stream';
import { STALE, type Admission, type Admitted } from '../../application/gateway/admission.js';
import {
  invalidParams,
  isRefused,
  refusal,
  type Refused,
} from '../../application/gateway/ending.js';
import { CAPABILITY_KINDS, KINDS, TOPICS } from '../../domain/capability/capability.js';
import { META_KEYS } from '../../domain/gateway/revisions.js';
import { members, type RawJson } from '../../domain/json/raw-json.js';
import { notify, openStream, respond, respondWithError } from './answer.js';
import { listOf } from './lists.js';
import type { Exchange } from './message.js';

export const MAX_STREAMS_PER_CREDENTIAL = 100;

type Topic = (typeof TOPICS)[number];

const TOO_MANY = refusal(
  'too_many_streams',
  `A credential may hold ${MAX_STREAMS_PER_CREDENTIAL} streams open at once.`,
  { retryAfterSeconds: 60 },
);

type Connection = Pick<Exchange, 'request' | 'response'>;

interface Listener extends Pick<Exchange, 'response'> {
  /** Each review replaces the caller, so that an open stream keeps no old snapshot in memory. */
  caller: Admitted;
  /** The id of the `subscriptions/listen` request. A legacy client's GET has none. */
  readonly id: RawJson | undefined;
  /** What each list was when the client last had reason to read it. */
  readonly seen: Map<Topic, string>;
}

const versionOf = ({ snapshot, gateway }: Admitted, topic: Topic) =>
  CAPABILITY_KINDS.filter((kind) => KINDS[kind].topic === topic)
    .map((kind) => listOf(snapshot, gateway, kind).version)
    .join();

const subscriptionMeta = (id: RawJson) => `"_meta":{"${META_KEYS.subscriptionId}":${id}}`;

/** The clients that listen for `list_changed`. */
export function createStreams({ readmit }: Admission) {
  const listeners = new Set<Listener>();
  const countByCredential = new Map<string, number>();

  function add(connection: Connection, caller: Admitted, topics: Topic[], id?: RawJson) {
    const { request, response } = connection;
    const { credentialId } = caller;
    const count = countByCredential.get(credentialId) ?? 0;
    if (count >= MAX_STREAMS_PER_CREDENTIAL) return TOO_MANY;
    const seen = new Map(topics.map((topic) => [topic, versionOf(caller, topic)]));
    const listener = { response, caller, id, seen };
    listeners.add(listener);
    countByCredential.set(credentialId, count + 1);
    // The socket is watched too, since a response that is queued behind another never closes.
    const stopWatching = finished(request.socket, release);
    response.on('close', release);
    function release() {
      stopWatching();
      response.off('close', release);
      listeners.delete(listener);
      const left = (countByCredential.get(credentialId) ?? 1) - 1;
      if (left > 0) countByCredential.set(credentialId, left);
      else countByCredential.delete(credentialId);
    }
    openStream(response);
    return undefined;
  }

  function end(listener: Listener, error?: Refused) {
    const { response, id } = listener;
    listeners.delete(listener);
    if (id === undefined) response.end();
    else if (error) respondWithError(response, id, error);
    else respond(response, id, 'result', `{"resultType":"complete",${subscriptionMeta(id)}}`);
  }

  function review(listener: Listener) {
    const { response, id, seen } = listener;
    const caller = readmit(listener.caller);
    // An outage passes, and not every client would come back. Nothing is sent meanwhile.
    if (isRefused(caller)) return caller === STALE ? undefined : end(listener, caller);
    if (caller.gateway.id !== listener.caller.gateway.id) return end(listener);
    listener.caller = caller;
    for (const [topic, before] of seen) {
      const version = versionOf(caller, topic);
      if (version === before) continue;
      seen.set(topic, version);
      notify(response, `notifications/${topic}/list_changed`, id && `{${subscriptionMeta(id)}}`);
    }
  }

  return {
    count: () => listeners.size,

    /** Opens the stream that a legacy client asks for with a GET. */
    open(connection: Connection, caller: Admitted): Refused | undefined {
      const error = add(connection, caller, TOPICS);
      if (!error) connection.response.write(':\n\n');
      return error;
    },

    /** Answers `subscriptions/listen`. Updates of single resources are not offered. */
    listen(exchange: Exchange): Refused | undefined {
      const { response, caller, id, params } = exchange;
      const filter = members(params.get('notifications'));
      if (!filter) return invalidParams('notifications must be an object.');
      const topics = TOPICS.filter((topic) => filter.get(`${topic}ListChanged`) === 'true');
      const error = add(exchange, caller, topics, id);
      if (error) return error;
      const agreed = topics.map((topic) => `"${topic}ListChanged":true`).join();
      const acknowledgement = `{${subscriptionMeta(id)},"notifications":{${agreed}}}`;
      notify(response, 'notifications/subscriptions/acknowledged', acknowledgement);
      return undefined;
    },

    /** Tells each client what has changed for it, and ends the streams of those who lost access. */
    review: () => listeners.forEach(review),

    /** Keeps proxies from closing quiet streams, and drops clients that have stopped reading. */
    keepAlive() {
      for (const { response } of listeners) {
        if (response.writableNeedDrain) response.destroy();
        else response.write(':\n\n');
      }
    },

    endAll: () => listeners.forEach((listener) => end(listener)),
  };
}

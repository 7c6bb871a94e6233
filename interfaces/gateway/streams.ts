import { finished } from 'node:stream';
import { STALE, type Admission, type Admitted } from '../../application/gateway/admission.js';
import {
  invalidParams,
  isRefused,
  refusal,
  type Refused,
} from '../../application/gateway/ending.js';
import { changedTopics, type Topic, type View } from '../../application/gateway/list-changes.js';
import { memoized } from '../../application/gateway/memo.js';
import { isTurnOver, nextTurn } from '../../application/main-thread.js';
import type { Snapshot } from '../../application/ports/snapshot.js';
import { TOPICS } from '../../domain/capability/capability.js';
import type { Gateway } from '../../domain/gateway/gateway.js';
import { META_KEYS } from '../../domain/gateway/revisions.js';
import { members, type RawJson } from '../../domain/json/raw-json.js';
import type { Exchange } from './message.js';
import { errorOf, resultOf, type HttpOutlet } from './outlet.js';

export const MAX_STREAMS_PER_CREDENTIAL = 100;

/** When more snapshots than this wait to be reviewed, the newest takes the place of the last. */
const MAX_WAITING_REVIEWS = 16;
/** All the work for listeners waits for its turns as one owner. */
const OWNER = 'listeners';

const TOO_MANY = refusal(
  'too_many_streams',
  `A credential may hold ${MAX_STREAMS_PER_CREDENTIAL} streams open at once.`,
  { retryAfterSeconds: 60 },
);

interface Listener {
  readonly outlet: HttpOutlet;
  /** Each review replaces the caller, so that an open stream keeps no old snapshot in memory. */
  caller: Admitted;
  /** The id of the `subscriptions/listen` request. A legacy client's GET has none. */
  readonly id: RawJson | undefined;
  readonly topics: readonly Topic[];
  /** What the lists were when the client last had reason to read them. */
  seen: View;
  /** The reviews up to this number were asked for before the stream was opened. */
  readonly openedAfter: number;
}

const subscriptionMeta = (id: RawJson) => `"_meta":{"${META_KEYS.subscriptionId}":${id}}`;

/** The clients that listen for `list_changed`. */
export function createStreams({ readmit }: Admission) {
  const listeners = new Set<Listener>();
  const countByCredential = new Map<string, number>();
  /** The first of these is under way. */
  const reviews: { readonly snapshot: Snapshot; readonly number: number }[] = [];
  let reviewCount = 0;

  function add(outlet: HttpOutlet, caller: Admitted, topics: Topic[], id?: RawJson) {
    const { response } = outlet;
    const { credentialId } = caller;
    const count = countByCredential.get(credentialId) ?? 0;
    if (count >= MAX_STREAMS_PER_CREDENTIAL) return TOO_MANY;
    const seen = { catalog: caller.snapshot.catalog, gateway: caller.gateway };
    const listener = { outlet, caller, id, topics, seen, openedAfter: reviewCount };
    listeners.add(listener);
    countByCredential.set(credentialId, count + 1);
    // The socket is watched too, since a response that is queued behind another never closes.
    const stopWatching = finished(response.req.socket, release);
    response.on('close', release);
    function release() {
      stopWatching();
      response.off('close', release);
      listeners.delete(listener);
      const left = (countByCredential.get(credentialId) ?? 1) - 1;
      if (left > 0) countByCredential.set(credentialId, left);
      else countByCredential.delete(credentialId);
    }
    outlet.open();
    return undefined;
  }

  function end(listener: Listener, error?: Refused) {
    const { outlet, id } = listener;
    listeners.delete(listener);
    if (id === undefined) outlet.abandon();
    else if (error) outlet.respond(id, errorOf(error));
    else outlet.respond(id, resultOf(`{"resultType":"complete",${subscriptionMeta(id)}}`));
  }

  function tell(listener: Listener, view: View, changed: ReadonlySet<Topic> | undefined) {
    const { outlet, id, topics } = listener;
    const caller = readmit(listener.caller);
    // An outage passes, and not every client would come back. Nothing is sent meanwhile.
    if (isRefused(caller)) return caller === STALE ? undefined : end(listener, caller);
    if (caller.gateway.id !== listener.caller.gateway.id) return end(listener);
    listener.caller = caller;
    listener.seen = view;
    for (const topic of topics.filter((each) => changed?.has(each))) {
      outlet.send(`notifications/${topic}/list_changed`, id && `{${subscriptionMeta(id)}}`);
    }
  }

  async function reviewAgainst({ catalog, access }: Snapshot, number: number) {
    /** A gateway's lists are compared once, however many listen to it. */
    const changesSince = memoized((_: View['catalog']) => new Map<Gateway, Set<Topic>>());
    for (const listener of listeners) {
      if (isTurnOver()) await nextTurn(OWNER);
      if (number <= listener.openedAfter) continue;
      const { seen } = listener;
      const view = { catalog, gateway: access.gateways.get(seen.gateway.slug) ?? seen.gateway };
      const known = changesSince(seen.catalog);
      const mayDiffer = catalog !== seen.catalog || view.gateway !== seen.gateway;
      if (mayDiffer && !known.has(seen.gateway)) {
        known.set(seen.gateway, await changedTopics(seen, view));
      }
      if (listeners.has(listener)) tell(listener, view, known.get(seen.gateway));
    }
  }

  return {
    count: () => listeners.size,

    /** Opens the stream that a legacy client asks for with a GET. */
    open(outlet: HttpOutlet, caller: Admitted): Refused | undefined {
      const error = add(outlet, caller, TOPICS);
      if (!error) outlet.keepAlive();
      return error;
    },

    /** Answers `subscriptions/listen`. Updates of single resources are not offered. */
    listen({ caller, id, params }: Exchange, outlet: HttpOutlet): Refused | undefined {
      const filter = members(params.get('notifications'));
      if (!filter) return invalidParams('notifications must be an object.');
      const topics = TOPICS.filter((topic) => filter.get(`${topic}ListChanged`) === 'true');
      const error = add(outlet, caller, topics, id);
      if (error) return error;
      const agreed = topics.map((topic) => `"${topic}ListChanged":true`).join();
      const acknowledgement = `{${subscriptionMeta(id)},"notifications":{${agreed}}}`;
      outlet.send('notifications/subscriptions/acknowledged', acknowledgement);
      return undefined;
    },

    /**
     * Tells each client what has changed for it, and ends the streams of those who lost access.
     * Snapshots are reviewed in order, since a client may have listed one that is already undone.
     */
    async review(snapshot: Snapshot) {
      const isUnderWay = reviews.length > 0;
      reviews[Math.min(reviews.length, MAX_WAITING_REVIEWS)] = { snapshot, number: ++reviewCount };
      if (isUnderWay) return;
      try {
        for (let next; (next = reviews[0]); reviews.shift()) {
          await reviewAgainst(next.snapshot, next.number);
        }
      } finally {
        reviews.length = 0;
      }
    },

    /** Keeps proxies from closing quiet streams, and drops clients that have stopped reading. */
    async keepAlive() {
      for (const listener of listeners) {
        if (isTurnOver()) await nextTurn(OWNER);
        if (!listeners.has(listener)) continue;
        const { outlet } = listener;
        if (outlet.response.writableNeedDrain) outlet.response.destroy();
        else outlet.keepAlive();
      }
    },

    endAll: () => listeners.forEach((listener) => end(listener)),
  };
}

export type Streams = ReturnType<typeof createStreams>;

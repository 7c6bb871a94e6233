// The streams on which servers ping, ask and announce changes in the sessions that they keep.
import { ELICIT } from '../../../domain/gateway/questions.js';
import { MINUTE_MS } from '../../../domain/time.js';
import type { IdentityTokens } from '../../identity/identity-tokens.js';
import { targetAs, type Connections } from '../../oauth/connections.js';
import type { Log } from '../../ports/log.js';
import type { Relay } from '../../ports/relay.js';
import type { LiveSnapshot } from '../../ports/snapshot.js';
import type { UpstreamSessions } from '../../ports/upstream-sessions.js';
import type {
  KeptChannel,
  ServerRequest,
  Session,
  Stream,
  Upstream,
} from '../../ports/upstream.js';
import type { DriftWatches } from '../drift.js';
import { identityHeaders } from '../identity.js';
import type { Kept } from './kept.js';

/** A stream costs a connection, so only this many stay open on which no ping has come. */
const MAX_QUIET_STREAMS = 1000;
/** A stream that lasted this long is opened again at once. After any other end, a call opens it. */
const STEADY_MS = 5000;
/** A stream on which pings have come is tried again after each of these waits. */
const RETRIES_MS = [300, 1000, 3000, 10_000];
const MAX_QUESTIONS_UNDER_WAY = 50;
/** These answers to a `GET` say that the server has no stream. */
const NO_STREAM = [400, 404, 405, 406, 501];

export interface StreamNeeds {
  readonly upstream: Upstream;
  readonly tokens: IdentityTokens;
  readonly connections: Connections;
  readonly store: UpstreamSessions;
  readonly relay: Relay;
  readonly drift: DriftWatches;
  readonly snapshot: LiveSnapshot;
  readonly log: Log;
}

const questionsOf = ({ id }: Kept) => `questions ${id}`;

/** Has `session` hear the questions on a kept session's stream, whichever replica holds that. */
export const hearQuestions = (relay: Relay, kept: Kept, session: Session) =>
  relay.listen(questionsOf(kept), (message) =>
    session.onRequest(JSON.parse(message) as ServerRequest),
  );

/** Runs `use` with fresh credentials of the session's caller, if there are any. It never rejects. */
export async function inSession(
  { upstream, tokens, connections, log }: StreamNeeds,
  { reach, handle }: Kept,
  use: (channel: KeptChannel) => Promise<unknown>,
) {
  const { target, caller, person } = reach;
  const headers = identityHeaders(tokens, caller);
  if (!person) {
    await use(upstream.channel(target, headers, handle));
    return;
  }
  await connections.tokens
    .use(person.terms, person.id, async (connection) => {
      await use(
        upstream.channel(targetAs(target, person.terms, connection.tokens), headers, handle),
      );
      return {};
    })
    .catch((err: unknown) => log.warn({ err }, "A person's connection could not be used"));
}

export function createSessionStreams(needs: StreamNeeds) {
  const { store, relay, drift, snapshot, log } = needs;
  /** The session that was used longest ago comes first. */
  const quiet = new Set<Kept>();

  /** How many questions of each server are on their way to a call. */
  const underWay = new Map<string, number>();

  /** Looking for a call on the other replicas takes queries, so a server can cause only so many. */
  async function passOn(kept: Kept, question: ServerRequest) {
    const { serverId } = kept.reach.target;
    const before = underWay.get(serverId) ?? 0;
    const mayAsk = snapshot.current().catalog.get(serverId)?.server.elicitation;
    if (!mayAsk || before >= MAX_QUESTIONS_UNDER_WAY) return false;
    underWay.set(serverId, before + 1);
    const isTaken = await relay.send(questionsOf(kept), JSON.stringify(question));
    const left = (underWay.get(serverId) ?? 1) - 1;
    if (left > 0) underWay.set(serverId, left);
    else underWay.delete(serverId);
    return isTaken;
  }

  async function onRequest(kept: Kept, request: ServerRequest) {
    if (request.method === 'ping' && !kept.isPinged) {
      kept.isPinged = true;
      quiet.delete(kept);
      store.markPinged(kept.id).catch((err: unknown) => log.warn({ err }, 'A ping was not noted'));
    }
    const isTaken = request.method === ELICIT && (await passOn(kept, request));
    if (!isTaken) await inSession(needs, kept, (channel) => channel.dismiss(request));
  }

  function close(kept: Kept, listenAfter = Infinity) {
    kept.stream?.close();
    kept.stream = undefined;
    kept.listenAfter = listenAfter;
    quiet.delete(kept);
  }

  function onEnd(kept: Kept, status: number | undefined, openedAt: number, tries: number) {
    const now = performance.now();
    if (NO_STREAM.includes(status ?? 0)) return close(kept);
    close(kept, now + STEADY_MS);
    if (status === 200 && now - openedAt >= STEADY_MS) return void open(kept);
    if (!kept.isPinged || tries === RETRIES_MS.length) return;
    const retry = () => !kept.stream && kept.listenAfter < Infinity && void open(kept, tries + 1);
    setTimeout(retry, RETRIES_MS[tries]).unref();
  }

  function open(kept: Kept, tries = 0): Promise<unknown> {
    const openedAt = performance.now();
    // This stands for the stream while the caller's token is being fetched.
    const pending: { -readonly [Key in keyof Stream]: Stream[Key] } = {
      opened: Promise.resolve(),
      close() {},
    };
    kept.stream = pending;
    if (!kept.isPinged) quiet.add(kept);
    for (const eldest of quiet) {
      if (quiet.size <= MAX_QUIET_STREAMS) break;
      if (eldest.calls === 0) close(eldest, openedAt + MINUTE_MS);
    }
    const opening = inSession(needs, kept, async (channel) => {
      if (kept.stream !== pending) return;
      kept.stream = channel.listen({
        onRequest: (request) => void onRequest(kept, request),
        onListChanged() {
          const server = snapshot.current().catalog.get(kept.reach.target.serverId)?.server;
          if (server) drift.of(server)?.onListChanged();
        },
        onEnd: (status) =>
          queueMicrotask(() => kept.stream && onEnd(kept, status, openedAt, tries)),
      });
      await kept.stream.opened;
    });
    return (pending.opened = opening.then(
      () => kept.stream === pending && close(kept, openedAt + STEADY_MS),
    ));
  }

  return {
    close,

    /**
     * Opens the session's stream, unless that has just been tried. A call that `expectsQuestions`
     * tries all the same. Gives what to wait for, if the stream is new.
     */
    listen(kept: Kept, expectsQuestions: boolean) {
      if (quiet.delete(kept)) quiet.add(kept);
      if (kept.stream || kept.handle.id === undefined || kept.listenAfter === Infinity)
        return undefined;
      return expectsQuestions || kept.listenAfter <= performance.now() ? open(kept) : undefined;
    },
  };
}

import { finished } from 'node:stream';
import type { FastifyReply } from 'fastify';
import postgres from 'postgres';
import { createTurns } from '../../application/turns.js';
import { deferred } from '../../domain/deferred.js';
import { Refusal } from '../../domain/refusal.js';

const READ_LIMITS = { waitMs: 30_000, perPerson: 1000, streamsPerPerson: 32 };
const RETRY = { retryAfterSeconds: 5 };

const tooMany = (what: string) =>
  new Refusal('rate_limited', 'too_many_reads', `You have ${what} already. Ask for fewer.`, RETRY);

const busy = () =>
  new Refusal('unavailable', 'reads_busy', 'Too many reads are ahead of this. Try again.', RETRY);

/** The driver had the statement cancelled for its time, and the database is there to say so. */
const hasTimedOut = (error: unknown) =>
  error instanceof Error &&
  'code' in error &&
  error.code === 'QUERY_TIMEOUT' &&
  error.cause instanceof postgres.PostgresError;

/** Counts what each person has open, and refuses more than `most`. Gives the way to close one. */
export function createCounter(most: number, what: string) {
  const open = new Map<string, number>();
  function add(person: string, change: number) {
    const count = (open.get(person) ?? 0) + change;
    if (count > most) throw tooMany(`${most} ${what}`);
    if (count > 0) open.set(person, count);
    else open.delete(person);
  }
  return (person: string) => {
    add(person, 1);
    return () => add(person, -1);
  };
}

const personOf = ({ request }: FastifyReply) => request.asker?.actor ?? '';

export type ReadTurns = ReturnType<typeof createReadTurns>;

/**
 * Shares a pool of `connections` among those who read through the API. One connection stays free
 * for looking up what a request names. One person never has all the turns, nor does one route have
 * all of that person's, so a pile of one slow report delays little besides itself.
 */
export function createReadTurns(connections: number, limits = READ_LIMITS) {
  const atOnce = Math.max(1, connections - 1);
  const each = Math.ceil(atOnce / 2);
  const byPerson = createTurns({ atOnce, each });
  const byRoute = createTurns({ atOnce: Infinity, each: Math.ceil(each / 2) });
  const openRead = createCounter(limits.perPerson, 'reads waiting');
  const openStream = createCounter(limits.streamsPerPerson, 'downloads under way');

  function inTurn<Result>(reply: FastifyReply, work: () => Promise<Result>, signal?: AbortSignal) {
    const person = personOf(reply);
    const party = `${person} ${reply.request.routeOptions.url}`;
    return byRoute.run(party, () => byPerson.run(person, work, signal), signal);
  }

  const sending = new WeakMap<FastifyReply, () => void>();

  return {
    /** Answers a request in its turn, which lasts until `answer` is done or begins to send. */
    async answer(reply: FastifyReply, answer: () => Promise<unknown>) {
      const close = openRead(personOf(reply));
      const waiting = new AbortController();
      const giveUp = () => waiting.abort(busy());
      const timer = setTimeout(giveUp, limits.waitMs);
      reply.raw.once('close', giveUp);
      let answered: Promise<unknown> | undefined;
      async function work() {
        const sent = deferred<void>();
        sending.set(reply, sent.resolve);
        answered = answer();
        await Promise.race([answered, sent.promise]);
      }
      try {
        await inTurn(reply, work, waiting.signal);
      } catch (error) {
        if (!hasTimedOut(error)) throw error;
        const message = 'That read takes the database too long. Ask for less, or a shorter time.';
        throw new Refusal('unavailable', 'read_timeout', message);
      } finally {
        clearTimeout(timer);
        reply.raw.off('close', giveUp);
        close();
      }
      return answered;
    },

    onSend: (reply: FastifyReply) => sending.get(reply)?.(),

    /** Makes each part of a long answer in a turn, so that a client who reads slowly holds none. */
    paced<Part>(reply: FastifyReply, parts: AsyncGenerator<Part>) {
      finished(reply.raw, openStream(personOf(reply)));
      const next = () => inTurn(reply, () => parts.next());
      return (async function* () {
        for (let part = await next(); !part.done; part = await next()) yield part.value;
      })();
    },
  };
}

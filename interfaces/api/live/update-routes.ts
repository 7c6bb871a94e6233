import { finished } from 'node:stream';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Feed } from '../../../application/live/feed.js';
import { anyPerson } from '../../../application/use-case.js';
import { createBell } from '../../../domain/bell.js';
import { count } from '../../../domain/fields.js';
import { isToldOf, type Announcement } from '../../../domain/live/announcements.js';
import { createOutbox } from '../../../domain/live/outbox.js';
import { ANYTHING, HEARTBEAT_MS } from '../../../domain/live/updates.js';
import type { ApiContext, Routes } from '../api.js';
import { bodyOf, textAnswer } from '../audit/context.js';
import { identifyAgain } from '../authentication.js';
import { message, sendEvents } from '../event-stream.js';
import { createCounter } from '../read-turns.js';

const MAX_STREAMS_PER_PERSON = 20;
/** Time alone changes some answers, and a broadcast can be lost, so all is read again this often. */
const ANYTHING_EVERY_MS = 60_000;

/** One reader's stream. It asks the database only whether they are still signed in, and seldom. */
function createStream(context: ApiContext, request: FastifyRequest, reader: string) {
  const outbox = createOutbox();
  const bell = createBell();
  let identifyAt = 0;
  let isOver = false;

  function hear(announcements: readonly Announcement[]) {
    const access = context.services.authority.latest();
    const told = announcements.filter((each) => isToldOf(access, reader, each));
    for (const { topic, server, person } of told) {
      outbox.add({ topic, server });
      // Signing out, a revocation and a suspension are all announced to the person.
      if (person === reader) identifyAt = 0;
    }
    if (told.length > 0) bell.ring();
  }

  function onEnd() {
    isOver = true;
    bell.ring();
  }

  async function isStillLetIn() {
    identifyAt = Infinity;
    const known = await identifyAgain(request, context).catch(() => undefined);
    const lastsMs = Math.min((known?.until ?? 0) - Date.now(), ANYTHING_EVERY_MS);
    identifyAt = Math.min(identifyAt, performance.now() + lastsMs);
    return known !== undefined;
  }

  async function* events(endsAt: number) {
    yield message('ready', {});
    let [spokeAt, sweptAt] = [performance.now(), performance.now()];
    for (let wait = bell.listen(); !isOver && performance.now() < endsAt; wait = bell.listen()) {
      if (performance.now() >= identifyAt && !(await isStillLetIn())) return;
      const now = performance.now();
      if (now - sweptAt >= ANYTHING_EVERY_MS) {
        sweptAt = now;
        outbox.add(ANYTHING);
      }
      const updates = outbox.take(now);
      if (updates.length > 0 || now - spokeAt >= HEARTBEAT_MS) {
        spokeAt = now;
        yield message('updates', updates);
      }
      const wakeAt = Math.min(outbox.dueAt(), identifyAt, spokeAt + HEARTBEAT_MS, endsAt);
      await wait(wakeAt - performance.now());
    }
  }

  return { hear, onEnd, events };
}

export function updateRoutes(route: Routes, context: ApiContext, feed: Feed) {
  const takePlace = createCounter(MAX_STREAMS_PER_PERSON, 'streams of updates open');

  route.get('/updates', anyPerson, {
    summary: 'Hear what is worth reading again, as server-sent events',
    query: z.strictObject({ seconds: count.optional().describe('End after this long.') }),
    response: textAnswer('Events named `ready` and `updates`.', 'text/event-stream'),
    async handler({ request, reply, asker, query: { seconds = Infinity } }) {
      const free = takePlace(asker.actor);
      const stream = createStream(context, request, asker.actor);
      finished(reply.raw, () => {
        free();
        feed.leave(stream);
        stream.onEnd();
      });
      await feed.join(stream);
      return sendEvents(reply, bodyOf(stream.events(performance.now() + 1000 * seconds)));
    },
  });
}

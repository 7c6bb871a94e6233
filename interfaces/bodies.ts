// How the bodies of requests and answers draw on the budget, on gateways and on all other routes.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { errorCodes, type FastifyInstance, type FastifyRequest } from 'fastify';
import { OVER_BUDGET } from '../application/gateway/ending.js';
import { SMALL_BYTES, type Budget, type Hold } from '../application/ports/budget.js';
import { Refusal } from '../domain/refusal.js';

export type BodyProblem = 'too_large' | 'shredded' | 'over_budget';

export const SHREDDED_BODY = 'The body comes in too many tiny pieces.';

/**
 * Calls `done` once, unless the caller hangs up first. A body is read only as far as `hold` has
 * room, which is given back unless `done` gets the body. The rest of a refused body is discarded as
 * it arrives: closing the connection instead would lose the answer for a client still sending.
 */
export function readBody(
  request: IncomingMessage,
  hold: Hold,
  limit: number,
  done: (body: Buffer | BodyProblem) => void,
) {
  const most = Number(request.headers['content-length'] ?? limit);
  if (most > limit) return done('too_large');
  const intake = hold.gather(most, 'brief');
  let bytes = 0;
  let waiting: Promise<void> | undefined;
  let isOver = false;

  function giveUp(problem?: BodyProblem) {
    if (isOver) return;
    isOver = true;
    request.off('data', onData).resume();
    intake.take();
    hold.release();
    if (problem) done(problem);
  }
  function onData(chunk: Buffer) {
    if ((bytes += chunk.length) > most) return giveUp('too_large');
    const wait = intake.add(chunk);
    if (intake.isShredded) return giveUp('shredded');
    if (!wait) return;
    request.pause();
    waiting = wait.then((hasRoom) => (hasRoom ? void request.resume() : giveUp('over_budget')));
  }
  function finish() {
    if (isOver) return;
    isOver = true;
    done(intake.take());
  }
  request.on('data', onData).on('end', () => (waiting ? void waiting.then(finish) : finish()));
  request.on('error', () => giveUp());
}

function releaseAtClose(hold: Hold, response: ServerResponse) {
  if (response.destroyed) hold.release();
  else response.once('close', () => hold.release());
}

/** Makes `hold` stand for the `bytes` that a client has yet to take, until it has or is gone. */
export function holdUnread(hold: Hold, response: ServerResponse, bytes = response.writableLength) {
  if (bytes <= SMALL_BYTES) return hold.release();
  hold.keep(bytes);
  releaseAtClose(hold, response);
}

/**
 * A person's share here is apart from that on gateways, so their agents cannot lock them out.
 * Where nobody has signed in, all callers of a route have one share.
 */
const callerOf = ({ asker, routeOptions }: FastifyRequest) =>
  `API ${asker?.actor ?? routeOptions.url ?? ''}`;

function refusalOf(problem: BodyProblem) {
  const { reason, message, retryAfterSeconds } = OVER_BUDGET;
  if (problem === 'over_budget') {
    return new Refusal('rate_limited', reason, message, { retryAfterSeconds });
  }
  if (problem === 'shredded') return new Refusal('too_large', 'too_large', SHREDDED_BODY);
  // Each kind of route has its own way to answer this error, such as OAuth's.
  return new errorCodes.FST_ERR_CTP_BODY_TOO_LARGE();
}

/** Makes every route of `app` draw on the budget. Streamed answers go at their reader's pace. */
export function drawOnBudget(app: FastifyInstance, { requests, answers }: Budget) {
  app.addHook('preParsing', (request, reply, payload, done) => {
    const { 'content-length': declared, 'transfer-encoding': encoding } = request.headers;
    if (!encoding && !(Number(declared) > SMALL_BYTES)) return done(null, payload);
    const hold = requests.hold(callerOf(request));
    readBody(request.raw, hold, request.routeOptions.bodyLimit, (body) => {
      if (typeof body === 'string') return done(refusalOf(body));
      void hold.turn(body.length).then(() => {
        releaseAtClose(hold, reply.raw);
        done(null, Readable.from([body], { objectMode: false }));
      });
    });
  });

  app.addHook('onSend', (request, reply, payload, done) => {
    const isWhole = typeof payload === 'string' || Buffer.isBuffer(payload);
    if (!isWhole || payload.length <= SMALL_BYTES) return done(null, payload);
    const hold = answers.hold(callerOf(request));
    // The answer is in memory already, so waiting would save nothing. A change is always answered.
    if (request.method === 'GET' && !hold.tryReserve(SMALL_BYTES))
      return done(refusalOf('over_budget'));
    const bytes = typeof payload === 'string' ? Buffer.from(payload) : payload;
    holdUnread(hold, reply.raw, bytes.length);
    done(null, bytes);
  });
}

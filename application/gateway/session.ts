import { termsOf } from '../../domain/oauth/terms.js';
import type { Admitted } from './admission.js';
import type { Call, Next, OpenCall, Step } from './call.js';
import { CANCELLED, DENIED, isRefused, refusal, type Ending } from './ending.js';
import { resolve, type Resolved } from './offers.js';

/** Gives the call a session of its own, with a handshake if the server needs one. */
export const openSession: Step<Call, OpenCall> = async (call, next) => {
  if (call.flight?.isStopped) return CANCELLED;
  const { upstream, drift } = call.needs;
  const watch = drift.of(call.resolved.served.server);
  const session = upstream.session(call.target, call.hold, call.outgoing.headers, watch);
  const open = Object.assign(call, { session });
  try {
    const ending = (await session.open()) ?? (await next(open));
    return session.wasReopened ? await next(open) : ending;
  } finally {
    session.end();
  }
};

/** A handshake that shows a new version holds the call until the server has been read. */
export const awaitReading: Step<OpenCall> = (call, next) => {
  const { session, resolved, needs } = call;
  const { server } = resolved.served;
  const reading = session.serverInfo && needs.drift.of(server)?.readingFor(session.serverInfo);
  if (!reading) return next(call);
  const message = `"${server.slug}" may have a new version, which could not be read. Try again.`;
  return session
    .pauseFor(reading)
    .then((isRead) => (isRead ? next(call) : refusal('version_unread', message)));
};

/** Whether the name still leads to the same definition, at the same server and sign-in. */
function isStillServed({ request, resolved, capability }: Call, caller: Admitted, now?: Resolved) {
  if (now?.capability?.fingerprint !== capability.fingerprint) return false;
  const [was, is] = [resolved.served.server, now.served.server];
  if (is.id !== was.id || is.url !== was.url) return false;
  const binding = termsOf(was, request.caller.snapshot.access.providers)?.binding;
  return termsOf(is, caller.snapshot.access.providers)?.binding === binding;
}

/** The steps before may have waited, and a withdrawal or a loss of access meanwhile must hold. */
export function checkAgain<Given extends Call>(
  call: Given,
  next: Next<Given>,
  last?: { readonly caller: Admitted; readonly resolved: Resolved },
): Ending | Promise<Ending> {
  if (call.flight?.isStopped) return CANCELLED;
  const { caller: earlier, kind, name } = call.request;
  const caller = call.needs.admission.readmit(earlier, true);
  if (isRefused(caller)) return caller;
  if (caller.snapshot === earlier.snapshot) return next(call);
  const known = last?.resolved ?? call.resolved;
  const isKnown =
    caller.gateway === (last?.caller ?? earlier).gateway &&
    caller.snapshot.catalog.get(known.served.server.id) === known.served;
  const now = isKnown ? known : resolve(caller, kind, name);
  // Matching a template is one more wait.
  if (now instanceof Promise) {
    return now.then((resolved) => checkAgain(call, next, { caller, resolved }));
  }
  return isStillServed(call, caller, now) ? next(call) : DENIED;
}

export const forward: Next<OpenCall> = ({ session, outgoing }) => session.send(outgoing);

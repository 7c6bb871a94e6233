// Decisions on named capabilities. Each is made for all of them or for none.
import { capabilityKey, refInWords, type CapabilityRef } from '../capability/capability.js';
import { clip } from '../clip.js';
import { conflict } from '../refusal.js';
import { makeVisible } from '../review/visible.js';
import { awaitsApproval, isRejected, rejectionOf, type Capability } from './capability-state.js';
import { rejectionId } from './digest.js';
import type { Reviewed, ServerEvent } from './events.js';
import { movedOn, wrongStatus } from './publishing.js';
import type { Listing, Server } from './server.js';

const MAX_REPORTED = 100;
const MAX_NAMED = 10;
const MAX_NAME_SHOWN = 100;

export const asSeen = ({ kind, name, fingerprint }: Reviewed) => ({ kind, name, fingerprint });

const reported = (refs: readonly Reviewed[]) => refs.slice(0, MAX_REPORTED).map(asSeen);

function named(refs: readonly CapabilityRef[]) {
  const names = refs
    .slice(0, MAX_NAMED)
    .map(({ kind, name }) => refInWords({ kind, name: makeVisible(clip(name, MAX_NAME_SHOWN)) }));
  return names.join(', ') + (refs.length > MAX_NAMED ? ` and ${refs.length - MAX_NAMED} more` : '');
}

export const alreadyApproved = (approved: readonly Reviewed[], consequence: string) =>
  conflict('not_pending', `Approved already: ${named(approved)}. ${consequence}`, {
    approved: reported(approved),
  });

/** Refuses to approve anything, and shows the rejections that stand in the way. */
export function refuseRejected(capabilities: readonly Capability[]) {
  const rejected = capabilities.filter(isRejected);
  if (rejected.length === 0) return;
  const shown = rejected.slice(0, MAX_REPORTED).flatMap((capability) => {
    const rejection = rejectionOf(capability);
    if (rejection === undefined) return [];
    const { note, by, at } = rejection;
    return { ...asSeen(capability), rejection: { id: rejectionId(rejection), note, by, at } };
  });
  throw conflict(
    'change_rejected',
    `A reviewer rejected ${named(rejected)}: "${shown[0]?.rejection.note}". Nothing was ` +
      'approved. A rejected change is approved only by overriding its rejection.',
    { rejected: shown },
  );
}

export function requirePublished(server: Server) {
  if (server.status !== 'published') throw wrongStatus(server, 'not_published', 'published');
}

/** The capabilities that a reviewer names, provided that each is still as they saw it. */
function asReviewed({ capabilities }: Listing, reviewed: readonly Reviewed[]) {
  const stale = reviewed.filter(
    (item) => capabilities.get(capabilityKey(item))?.fingerprint !== item.fingerprint,
  );
  if (stale.length > 0) throw movedOn(named(stale), { stale: reported(stale) });
  return [...new Set(reviewed.map(capabilityKey))].flatMap((key) => capabilities.get(key) ?? []);
}

/** Approves exactly what the reviewer saw, or nothing. It never approves what is rejected. */
export function approveChanges(state: Listing, reviewed: readonly Reviewed[]): ServerEvent[] {
  requirePublished(state.server);
  const waiting = asReviewed(state, reviewed).filter(awaitsApproval);
  refuseRejected(waiting);
  const capabilities = waiting.map(asSeen);
  return capabilities.length > 0 ? [{ type: 'CapabilitiesApproved', data: { capabilities } }] : [];
}

/**
 * Approves rejected changes, each by the id of the rejection that stands. On a server that waits
 * for review they are served once the server is approved.
 */
export function overrideRejections(
  state: Listing,
  reviewed: readonly (Reviewed & { readonly rejection: string })[],
): ServerEvent[] {
  if (state.server.status !== 'pending') requirePublished(state.server);
  const ids = new Map(reviewed.map((each) => [capabilityKey(each), each.rejection]));
  const waiting = asReviewed(state, reviewed).filter(awaitsApproval);
  const others = waiting.filter((capability) => {
    const rejection = rejectionOf(capability);
    return !rejection || rejectionId(rejection) !== ids.get(capabilityKey(capability));
  });
  refuseRejected(others);
  if (others.length > 0) {
    throw conflict('not_rejected', `Not rejected: ${named(others)}. Nothing was approved.`);
  }
  const overrides = waiting.flatMap((each) => ids.get(capabilityKey(each)) ?? []);
  const data = { capabilities: waiting.map(asSeen), overrides };
  return waiting.length > 0 ? [{ type: 'CapabilitiesApproved', data }] : [];
}

/** Tells the team why changes are not approved. They stay unserved, as they already were. */
export function rejectChanges(
  state: Listing,
  reviewed: readonly Reviewed[],
  note: string,
): ServerEvent[] {
  requirePublished(state.server);
  const capabilities = asReviewed(state, reviewed);
  const approved = capabilities.filter((each) => !awaitsApproval(each));
  if (approved.length > 0) {
    const advice = 'Nothing was rejected. To withdraw what is approved, reject the server.';
    throw alreadyApproved(approved, advice);
  }
  return capabilities
    .filter((each) => rejectionOf(each)?.note !== note)
    .map((each) => ({ type: 'ChangeRejected', data: { ...asSeen(each), note } }));
}

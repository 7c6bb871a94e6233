import { recordedName } from '../../domain/calls/call-record.js';
import {
  capabilityKey,
  KINDS,
  type CallKind,
  type CapabilityRef,
} from '../../domain/capability/capability.js';
import type { Selection } from '../../domain/gateway/gateway.js';
import { RENAMING } from '../../domain/gateway/names.js';
import type { ServedServer } from '../ports/snapshot.js';
import type { Admitted } from './admission.js';
import { memoized } from './memo.js';
import { selectionsBySlug } from './offers.js';

/** The server's own names of `refs`, by the key of each form in which a client can give them. */
function indexOf(slug: string, refs: readonly CapabilityRef[]) {
  const fitted = ({ kind, name }: CapabilityRef, isPortable: boolean) =>
    capabilityKey({
      kind,
      name: RENAMING[KINDS[kind].calledBy].fit(slug, name, () => false, isPortable),
    });
  return new Map([
    ...refs.map((ref) => [fitted(ref, true), ref.name] as const),
    ...refs.map((ref) => [fitted(ref, false), ref.name] as const),
    ...refs.map((ref) => [capabilityKey(ref), ref.name] as const),
  ]);
}

const selectedNames = memoized(({ slug, capabilities = [] }: Selection) =>
  indexOf(slug, capabilities),
);

const allNames = memoized(({ server, capabilities, withheld, former }: ServedServer) =>
  indexOf(server.slug, [...capabilities, ...withheld, ...former]),
);

const approvedNames = memoized(({ server, capabilities, former }: ServedServer) =>
  indexOf(server.slug, [
    ...capabilities.filter(({ audience }) => audience === 'everyone'),
    ...former.filter(({ wasApproved }) => wasApproved),
  ]),
);

/**
 * The server and the capability that a name stands for, served or not. A name that no server has
 * listed stands for no capability. Another team's gateway knows only names that were approved,
 * since its admins read its records and could otherwise test guesses at the rest.
 */
export function askedFor({ snapshot, gateway }: Admitted, kind: CallKind, name: string) {
  const qualified = RENAMING[KINDS[kind].calledBy].split(name);
  const selections = (qualified && selectionsBySlug(gateway).get(qualified.slug)) ?? [];
  const selection =
    selections.find(({ serverId }) => snapshot.catalog.has(serverId)) ?? selections.at(-1);
  if (qualified === undefined || selection === undefined) return undefined;
  const served = snapshot.catalog.get(selection.serverId);
  const team = served?.server.team;
  const known = gateway.team === undefined || gateway.team === team ? allNames : approvedNames;
  const key = capabilityKey({ kind, name: qualified.own });
  const own = selectedNames(selection).get(key) ?? (served && known(served).get(key));
  return {
    server: { id: selection.serverId, slug: selection.slug, team },
    capability: own && recordedName(own),
  };
}

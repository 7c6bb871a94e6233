import type { Access } from '../../../domain/access/access.js';
import { mayOnPlatform, requireInTeam, teamsWhere } from '../../../domain/access/permissions.js';
import { parseLeaf } from '../../../domain/audit/leaf.js';
import type { AuditFilter, Leaf } from '../../../projections/audit-log/queries.js';
import type { Caller } from '../guards.js';

export type AskedFilter = Omit<AuditFilter, 'teams'> & { readonly team?: string | undefined };

/** Narrows a filter to what the caller may read. Entries of no team are for platform roles. */
export function permitted(
  { access, actor }: Pick<Caller, 'access' | 'actor'>,
  { team, ...filter }: AskedFilter,
): AuditFilter {
  if (team !== undefined) {
    requireInTeam(access, actor, team, 'read_audit');
    return { ...filter, teams: [team] };
  }
  if (mayOnPlatform(access, actor, 'read_platform')) return filter;
  return { ...filter, teams: teamsWhere(access, actor, 'read_audit') };
}

/** An entry with the names that its people have now. No leaf holds a name. */
export function entryView({ people }: Access, { leaf }: Leaf) {
  const { v: _, ...entry } = parseLeaf(leaf);
  const { actor, target } = entry;
  return {
    ...entry,
    actorName: people.get(actor)?.name,
    targetName: target.type === 'person' ? people.get(target.id)?.name : undefined,
  };
}

export type EntryView = ReturnType<typeof entryView>;

import { actorName, type Asker } from '../../../domain/access/access.js';
import { mayInTeamNamed } from '../../../domain/access/permissions.js';
import { approvedBy, parseLeaf, type AuditEntry } from '../../../domain/audit/leaf.js';
import { mayFollowInvitation, namingOf, subjectOf } from '../../../domain/audit/naming.js';
import { inWords, MOST_NAMED } from '../../../domain/audit/words.js';
import { entriesAt, namingEntries, type Leaf } from '../../../projections/audit-log/queries.js';
import { capabilitiesAt } from '../../../projections/history/queries.js';
import type { ApiContext } from '../api.js';

/** The first tools that the approval of a whole server names by their fingerprints. */
async function toolsApprovedBy({ sql }: ApiContext, entry: AuditEntry) {
  if (entry.event.type !== 'ServerApproved') return [];
  const fingerprints = new Set(approvedBy(entry).map(({ fingerprint }) => fingerprint));
  const first = { kind: 'tool', limit: 5 * MOST_NAMED } as const;
  const tools = await capabilitiesAt(sql, entry.target.id, entry.event.revision, first);
  return tools.filter(({ gone, fingerprint }) => !gone && fingerprints.has(fingerprint));
}

/** The addresses of open invitations by id, for a reader who may list those. */
async function addressesIn({ services }: ApiContext, asker: Asker, entries: AuditEntry[]) {
  const inviting = entries.filter(({ action }) => action === 'invitation.send');
  const addresses = new Map<string, string>();
  for (const team of new Set(inviting.flatMap((entry) => entry.team ?? []))) {
    if (!mayInTeamNamed(asker.access, asker.actor, team, 'read_accounts')) continue;
    for (const { id, email } of await services.addresses.inTeam(team)) addresses.set(id, email);
  }
  return addresses;
}

/** Entries in words, with the names that their people have now. */
export async function entryViews(context: ApiContext, asker: Asker, leaves: readonly Leaf[]) {
  const { people } = asker.access;
  const entries = leaves.map(({ leaf }) => parseLeaf(leaf));
  const preceding = entries.filter(mayFollowInvitation).map(({ index }) => index - 1);
  const previous = await entriesAt(context.sql, preceding);
  const subjects = entries.map((entry) => subjectOf(entry, previous.get(entry.index - 1)));
  const related = await namingEntries(
    context.sql,
    subjects.filter((id) => id !== undefined),
  );
  const addresses = await addressesIn(context, asker, entries);
  const views = [];
  for (const [place, entry] of entries.entries()) {
    const { v: _, ...fields } = entry;
    const { actor, target } = entry;
    const naming = namingOf(asker, entry, {
      related: related.get(subjects[place] ?? '') ?? [],
      address: addresses.get(target.id),
      approved: await toolsApprovedBy(context, entry),
    });
    views.push({
      ...fields,
      actorName: actorName(asker.access, actor),
      targetName: target.type === 'person' ? people.get(target.id)?.name : undefined,
      summary: inWords(entry, naming),
      actorLabel: naming.person(actor),
      targetLabel: naming.target,
    });
  }
  return views;
}

export type EntryView = Awaited<ReturnType<typeof entryViews>>[number];

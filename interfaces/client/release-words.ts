// What the CLI and the console both say of releases and blocks.
import { refInWords } from '../../domain/capability/capability.js';
import type { Block, PendingCapability, Release } from './types.js';

export const RELEASE_STANDINGS: Record<Release['status'], string> = {
  pending: 'It waits for a reviewer. Deployed now, what it changes would be withheld.',
  approved: 'It is approved, and can be deployed with no tool withheld.',
  rolling_out:
    'It is deployed. It can be rolled back with no tool withheld until its window closes.',
  finished: 'Its rollback window has closed.',
  rejected: 'It was rejected, and approves nothing further.',
  withdrawn: 'It was withdrawn, and approves nothing further.',
  superseded: 'A later release with the same label has replaced it.',
  expired: 'It was not deployed in time, and approves nothing further.',
};

export const isApprovedRelease = ({ status, approval }: Release) =>
  approval !== undefined && ['approved', 'rolling_out', 'finished'].includes(status);

export const blockedInWords = ({ capability }: Pick<Block, 'capability'>) =>
  capability ? refInWords(capability) : 'the whole server';

export const differsFromRelease = ({
  release,
  fingerprint,
  approvedFingerprint,
}: PendingCapability) =>
  release !== undefined && ![fingerprint, approvedFingerprint].includes(release.fingerprint);

/** What is known of a pending text from earlier approvals and from releases. */
function remarksOn(
  { onceApproved: once, release, fingerprint }: PendingCapability,
  timeOf: (at: string) => string,
) {
  const remarks = once
    ? [`This very text was approved before, by ${once.byName ?? once.by}, ${timeOf(once.at)}.`]
    : [];
  if (release === undefined) return remarks;
  const { label, status, note } = release;
  if (release.fingerprint !== fingerprint)
    return [...remarks, `It is not the text of the approved release ${label}.`];
  return [
    ...remarks,
    `It is in the ${status.replace('_', ' ')} release ${label}${note ? `: ${note}` : '.'}`,
  ];
}

/** Says each such thing once, and of which of `capabilities` if that is not all. */
export function provenanceOf(
  capabilities: readonly PendingCapability[],
  timeOf: (at: string) => string,
) {
  const names = new Map<string, string[]>();
  for (const each of capabilities) {
    for (const remark of remarksOn(each, timeOf))
      if (!names.get(remark)?.push(each.name)) names.set(remark, [each.name]);
  }
  return Array.from(names, ([remark, of]) =>
    of.length < capabilities.length ? `${of.join(', ')}: ${remark}` : remark,
  );
}

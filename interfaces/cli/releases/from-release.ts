import { differsFromRelease } from '../../client/release-words.js';
import type { Change, PendingCapability } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { refText, settingsLines, type View } from '../review/review-lines.js';

/** How each of `pending` that was deployed otherwise than its release said differs from that. */
export async function fromReleaseLines(
  cli: Cli,
  slug: string,
  at: number,
  pending: readonly PendingCapability[],
  view: View,
) {
  if (!pending.some(differsFromRelease)) return [];
  const shown = new Set(pending.map(({ fingerprint }) => fingerprint));
  const title = (change: Change) =>
    `How ${refText(change)} differs from the release ${change.release?.label}`;
  return (await cli.api.list('/servers/{slug}/changes', { slug, at }))
    .filter(({ fingerprint }) => shown.has(fingerprint))
    .flatMap((change) => settingsLines(title(change), change.editsFromRelease ?? [], view));
}

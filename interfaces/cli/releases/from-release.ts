import { differsFromRelease } from '../../client/release-words.js';
import type { Change, EditGroup } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { refText, settingsLines, type View } from '../review/review-lines.js';
import { openList, printReview } from '../review/review-pages.js';

/** Prints a server's review, and then how what it shows differs from the release that was approved. */
export async function printAgainstReleases(
  cli: Cli,
  moment: { slug: string; at: number },
  items: AsyncIterable<Change | EditGroup>,
  view: View,
) {
  const differing = new Set<string>();
  async function* noting() {
    for await (const item of items) {
      const pending = 'capabilities' in item ? item.capabilities : [item];
      for (const { fingerprint } of pending.filter(differsFromRelease)) differing.add(fingerprint);
      yield item;
    }
  }
  await printReview(cli, noting(), view);
  if (differing.size === 0) return;
  for await (const change of (await openList(cli, '/servers/{slug}/changes', moment)).items) {
    const title = `How ${refText(change)} differs from the release ${change.release?.label}`;
    if (differing.has(change.fingerprint))
      cli.terminal.print(settingsLines(title, change.editsFromRelease ?? [], view));
  }
}

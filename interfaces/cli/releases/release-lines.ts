import { RELEASE_STANDINGS } from '../../client/release-words.js';
import type { Release } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { fields, type Columns } from '../output/table.js';
import { count, paint, render, shortId, shortTime, type Line } from '../output/text.js';
import {
  refText,
  reviewLines,
  riskCounts,
  settingsLines,
  type View,
} from '../review/review-lines.js';
import { byline, rejectionSpan, reportLines, statusSpan } from '../servers/server-lines.js';

/** It has no carets under the words that changed. */
const MARKDOWN_VIEW = { width: 110, colour: true };

export const RELEASE_COLUMNS: Columns<Release> = {
  id: ({ id }) => shortId(id),
  label: ({ label }) => label,
  status: ({ status }) => statusSpan(status),
  submitted: ({ submitted }) => byline(submitted),
  until: ({ expiresAt, rollbackUntil = expiresAt }) => rollbackUntil && shortTime(rollbackUntil),
};

export function releaseLines(release: Release): Line[] {
  const { approval, rejection, expiresAt, rollbackUntil } = release;
  return fields({
    Release: `${release.label} (${release.id})`,
    Status: [statusSpan(release.status), `. ${RELEASE_STANDINGS[release.status]}`],
    Submitted: byline(release.submitted),
    Approved: approval && byline(approval),
    'Left out': approval?.leftOut
      ? paint('red', `${count(approval.leftOut, 'rejected change')}, which would be withheld`)
      : undefined,
    Rejected: rejection && rejectionSpan(rejection),
    Expires: expiresAt && shortTime(expiresAt),
    'Rollback until': rollbackUntil && shortTime(rollbackUntil),
    Digest: release.digest,
  });
}

/** All that a release changes. */
export async function changeLinesOf(cli: Cli, slug: string, release: Release, view: View) {
  const {
    items,
    total,
    risks,
    settings,
    gone = [],
  } = await cli.terminal.progress('Comparing', () =>
    cli.api.whole('/servers/{slug}/releases/{id}/changes/groups', { slug, id: release.id }),
  );
  const summary =
    total > 0
      ? `${count(total, 'group of edits', 'groups of edits')} (${riskCounts(risks)})`
      : 'no new text';
  const lines: Line[] = [...reportLines(release), ...settingsLines('It may move', settings, view)];
  if (gone.length > 0)
    lines.push(paint('yellow', `No longer listed: ${gone.map(refText).join(', ')}`), '');
  return {
    summary: `${summary}, and ${gone.length} no longer listed`,
    lines: lines.concat(reviewLines(items, view)),
  };
}

/** No text can close the fence, so none can become a link, an image or a mention. */
function fenced(language: string, lines: readonly string[]) {
  const longest = lines
    .flatMap((line) => line.match(/`+/g) ?? [])
    .reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return [fence + language, ...lines, fence, ''];
}

/** A release as a comment for a pull request. Whatever a server or a person wrote is inside a fence. */
export async function markdownOf(cli: Cli, slug: string, release: Release, full?: boolean) {
  const { summary, lines } = await changeLinesOf(cli, slug, release, { ...MARKDOWN_VIEW, full });
  // A viewer colours a row by its first character.
  const rows = lines.map((line) => render(line).replace(/^ {4}([+-]) /, '$1     '));
  return [
    `### A release of \`${slug}\`: ${summary}`,
    '',
    ...fenced(
      'text',
      releaseLines(release).map((line) => render(line)),
    ),
    ...(rows.length > 0 ? fenced('diff', rows) : []),
    `[Open the review](${cli.api.origin}/review/${slug}?release=${release.id})`,
  ];
}

import { refInWords } from '../../../domain/capability/capability.js';
import { editRemarks } from '../../../domain/capability/page-pin.js';
import { isWithin, valueAt } from '../../../domain/review/differences.js';
import { foldReview, type FoldedEdit } from '../../../domain/review/folding.js';
import { RISKS, type Risk } from '../../../domain/review/risk.js';
import { makeVisible } from '../../../domain/review/visible.js';
import { wordChanges } from '../../../domain/review/words.js';
import { provenanceOf } from '../../client/release-words.js';
import type {
  Change,
  ChangesPage,
  Difference,
  Edit,
  EditGroup,
  Finding,
  PendingCapability,
} from '../../client/types.js';
import {
  clip,
  count,
  indent,
  paint,
  shortHash,
  shortId,
  shortTime,
  type Line,
  type Style,
} from '../output/text.js';
import { byline, rejectionSpan, statusSpan } from '../servers/server-lines.js';
import { diffRows, valueRows, type Layout } from './diff-rows.js';
import { editHeading } from './edit-heading.js';
import { foldedRows, LEGEND, repeatedEditRows } from './folded-rows.js';

const MAX_EXCERPT = 70;
const MAX_ONE_LINE = 60;
/** The columns before a value: those of a heading's indent and of an edit's. */
const MARGIN = 4;

const RISK_STYLES: Record<Risk, Style> = { high: 'red', normal: 'yellow', cosmetic: 'dim' };

export interface View extends Layout {
  /** Leaves the values out. */
  readonly brief?: boolean | undefined;
  /** Folds nothing in a review. */
  readonly full?: boolean | undefined;
}

export const riskSpan = (risk: Risk) => paint(RISK_STYLES[risk], risk.toUpperCase());

export const riskCounts = (risks: ChangesPage['risks']) =>
  RISKS.flatMap((risk) => (risks[risk] ? `${risks[risk]} ${risk}` : [])).join(', ');

export const refText = ({ kind, name }: { kind: string; name: string }) =>
  refInWords({ kind, name: makeVisible(name) });

const isShort = (value: unknown) => JSON.stringify(value).length <= MAX_ONE_LINE;
const json = (value: unknown, flat = isShort(value)) => JSON.stringify(value, null, flat ? 0 : 2);

/** Prose is shown as it reads. Anything else is JSON, in which `"true"` differs from `true`. */
const textOf = (value: unknown) =>
  typeof value === 'string' && /^\p{L}.* /u.test(value) ? value : json(value);

/** How an item's edits are folded, and the name in its heading. Without it, all is shown. */
type Folds = { readonly edits: readonly FoldedEdit[]; readonly name?: string } | undefined;

const layoutOf = (view: View) => ({ ...view, width: view.width - MARGIN });

function valueLines(
  { path, before, after, words }: Edit,
  view: View,
  fold?: FoldedEdit,
  name?: string,
): Line[] {
  const layout = layoutOf(view);
  if (fold?.kind === 'text' || fold?.kind === 'values')
    return foldedRows(fold, layout, path === '' ? name : undefined);
  if (words) return diffRows(words, 'prose', layout);
  if (before === undefined) return valueRows('added', textOf(after), layout);
  if (after === undefined) return valueRows('removed', textOf(before), layout);
  if (!isShort(before) || !isShort(after)) {
    return diffRows(wordChanges(json(before, false), json(after, false)), 'lines', layout);
  }
  return [
    ...valueRows('removed', json(before), layout),
    ...valueRows('added', json(after), layout),
  ];
}

const warning = (text: string) => paint('red', `! ${makeVisible(text)}`);

/** Describes a finding. `value` is the part of the definition at `path`, which holds it. */
function findingLine(finding: Finding, path: string, value: unknown): Line {
  const text = finding.in === 'value' && valueAt(value, finding.path.slice(path.length));
  const matched = typeof text === 'string' ? text.slice(finding.start, finding.end) : '';
  const excerpt = /[\p{L}\p{N}]/u.test(matched) ? `: "${clip(matched, MAX_EXCERPT)}"` : '';
  const where = finding.in === 'key' ? `in the key of ${finding.path}` : `at ${finding.path}`;
  const said = finding.message + excerpt + (where === `at ${path}` ? '' : ` (${where})`);
  return finding.introduced ? warning(said) : paint('dim', `~ As before: ${makeVisible(said)}`);
}

function warningLines(edit: Edit, findings: readonly Finding[]): Line[] {
  const within = findings.filter(({ path }) => isWithin(path, edit.path));
  const isTold = (reason: string) =>
    within.some(({ introduced, message }) => introduced && message.startsWith(reason));
  return [
    ...edit.reasons.filter((reason) => !isTold(reason)).map(warning),
    ...within.map((finding) => findingLine(finding, edit.path, edit.after)),
    ...editRemarks(edit).map((remark) => paint('yellow', remark)),
  ];
}

export function editsLines(
  edits: readonly Edit[],
  findings: readonly Finding[],
  view: View,
  folds?: Folds,
) {
  const all = edits.map((edit, at) => ({ edit, fold: folds?.edits[at] }));
  const own = all.filter(({ fold }) => fold?.kind !== 'repeat');
  const repeated = all.flatMap(({ edit: { path }, fold }) =>
    fold?.kind === 'repeat' ? { path, mark: fold.mark } : [],
  );
  const lines = own.flatMap(({ edit, fold }, at) => [
    editHeading(edit, fold, own[at - 1]?.edit.path),
    ...indent(warningLines(edit, findings)),
    ...indent(view.brief ? [] : valueLines(edit, view, fold, folds?.name)),
  ]);
  return indent([...lines, ...repeatedEditRows(repeated, layoutOf(view))]);
}

function analysisLines(analysis: Change | Difference, view: View, folds?: Folds): Line[] {
  const { edits, findings, findingCount, definition } = analysis;
  const elsewhere = findings.filter(({ path }) => !edits.some((edit) => isWithin(path, edit.path)));
  const unlisted = findingCount - findings.length;
  return [
    ...editsLines(edits, findings, view, folds),
    ...indent(elsewhere.map((finding) => findingLine(finding, '', definition))),
    ...(unlisted > 0 ? indent([warning(`And ${count(unlisted, 'more finding')}`)]) : []),
  ];
}

/** What a reviewer should know of a capability besides its edits. */
const remarks = ({ unstable, timesChanged, rejection, invalid }: PendingCapability) => [
  ...(unstable ? [paint('yellow', `unstable: changed ${timesChanged} times`)] : []),
  ...(rejection ? [rejectionSpan(rejection)] : []),
  ...(invalid === undefined ? [] : [paint('red', `never served: ${invalid}`)]),
];

const versions = (...fingerprints: (string | undefined)[]) =>
  paint('dim', fingerprints.flatMap((each) => (each ? shortHash(each) : [])).join(' → '));

const heading = (risk: Risk, title: string, ...details: Line[]): Line => [
  riskSpan(risk),
  ...[paint('bold', title), ...details].map((part) => ['  ', part]),
];

export function changeLines(change: Change, view: View, folds?: Folds): Line[] {
  const fingerprints = versions(change.approvedFingerprint, change.fingerprint);
  return [
    heading(change.risk, refText(change), statusSpan(change.status), fingerprints),
    ...indent([...remarks(change), ...provenanceOf([change], shortTime)]),
    ...analysisLines(change, view, folds),
    '',
  ];
}

export function differenceLines(difference: Difference, view: View): Line[] {
  const fingerprints = versions(difference.fromFingerprint, difference.toFingerprint);
  return [
    heading(difference.risk, refText(difference), statusSpan(difference.change), fingerprints),
    ...analysisLines(difference, view),
    '',
  ];
}

/** Every capability that a group touches, as many to a line as fit. */
function touchedLines(capabilities: readonly PendingCapability[], width: number): Line[] {
  const lines: string[] = [];
  for (const [at, { kind, name }] of capabilities.entries()) {
    const text = kind === capabilities[at - 1]?.kind ? makeVisible(name) : refText({ kind, name });
    const item = at < capabilities.length - 1 ? `${text},` : text;
    const fits = (lines.at(-1)?.length ?? Infinity) + item.length < width - MARGIN;
    lines.push(fits ? `${lines.pop()} ${item}` : item);
  }
  return lines.map((line) => paint('dim', line));
}

export function groupLines(group: EditGroup, view: View, folds?: Folds): Line[] {
  const { capabilities, edits, findings, accepted } = group;
  const only = capabilities.length === 1 ? capabilities[0] : undefined;
  const title = only ? refText(only) : `${capabilities.length} capabilities`;
  const whose = (each: PendingCapability) => (only ? '' : `${refText(each)} is `);
  return [
    heading(group.risk, title, paint('dim', `group ${shortId(group.id)}`)),
    ...indent(accepted ? [paint('green', `accepted ${byline(accepted)}`)] : []),
    ...indent(only ? [] : touchedLines(capabilities, view.width)),
    ...indent(capabilities.flatMap((each) => remarks(each).map((remark) => [whose(each), remark]))),
    ...indent(provenanceOf(capabilities, shortTime)),
    ...editsLines(edits, findings, view, folds),
    '',
  ];
}

/** The changes or the groups of one review, with each new or removed sentence shown once. */
export function reviewLines(items: readonly (Change | EditGroup)[], view: View): Line[] {
  const folded = view.full || view.brief ? undefined : foldReview(items);
  const lines = items.flatMap((item, at) => {
    const edits = folded?.[at]?.edits;
    return 'capabilities' in item
      ? groupLines(item, view, edits && { edits, name: item.capabilities[0]?.name })
      : changeLines(item, view, edits && { edits, name: item.name });
  });
  return folded && items.length > 0 ? [...lines, ...LEGEND] : lines;
}

export const settingsLines = (title: string, edits: readonly Edit[], view: View): Line[] =>
  edits.length === 0 ? [] : [paint('bold', title), ...editsLines(edits, [], view), ''];

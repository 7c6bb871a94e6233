import type { CapabilityKind } from '../capability/capability.js';
import { inputSchemaFlaw } from '../capability/input-schema.js';
import { editsBetween, shortHash, withWords } from './edits.js';
import { FINDING_MESSAGES } from './finding-rules.js';
import { findingsOf } from './findings.js';
import { riskOf, type Risk } from './risk.js';
import type { Edit, Finding } from './shapes.js';

/** The canonical texts of two versions of a capability. One is absent if it was not listed. */
export interface Versions {
  readonly kind: CapabilityKind;
  readonly earlier: string | undefined;
  readonly later: string | undefined;
}

const parsed = (text: string | undefined): unknown => text && JSON.parse(text);

const UNCOMPARED =
  'Took too long to compare and search, and passed the deadline. Read the whole text';

/** The part of a change's analysis that is needed to order and group it. */
export interface Rating {
  readonly risk: Risk;
  readonly edits: readonly Pick<Edit, 'id' | 'risk'>[];
  /** Set if it stands for a comparison that did not finish. */
  readonly isUncompared?: true;
}

export const ratingOf = (edits: readonly Edit[]): Rating => ({
  risk: riskOf(edits),
  edits: edits.map(({ id, risk }) => ({ id, risk })),
});

export const rate = ({ kind, earlier, later }: Versions) =>
  ratingOf(editsBetween(kind, parsed(earlier), parsed(later)));

function schemaFindings(tool: unknown, earlier: unknown): Finding[] {
  const flaw = inputSchemaFlaw(tool);
  if (flaw === undefined) return [];
  const [rule, { path }] = ['invalid_schema', flaw] as const;
  const message = `${FINDING_MESSAGES[rule]}: it ${flaw.message}`;
  const introduced = inputSchemaFlaw(earlier)?.path !== path;
  return [{ rule, path, message, in: 'value', start: 0, end: 0, introduced }];
}

/** All that a reviewer is shown of a change. */
export function analyse({ kind, earlier, later }: Versions) {
  const [was, definition] = [parsed(earlier), parsed(later)];
  const edits = editsBetween(kind, was, definition).map(withWords);
  const found = findingsOf(definition, was);
  const flaws = kind === 'tool' ? schemaFindings(definition, was) : [];
  const [findings, findingCount] = [
    [...found.findings, ...flaws],
    found.findingCount + flaws.length,
  ];
  return { risk: riskOf(edits), edits, findings, findingCount, definition };
}

export type Analysis = ReturnType<typeof analyse>;

/** Stands for an analysis that did not finish: one edit of high risk, with both texts whole. */
export function uncompared(versions: Versions): Analysis {
  const [before, after] = [parsed(versions.earlier), parsed(versions.later)];
  const [id, summary, risk] = [shortHash(versions), 'not compared', 'high'] as const;
  const edits = [{ id, path: '', before, after, summary, risk, reasons: [UNCOMPARED] }];
  return { risk, edits, findings: [], findingCount: 0, definition: after };
}

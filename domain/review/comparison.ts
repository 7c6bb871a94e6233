import type { CapabilityKind } from '../capability/capability.js';
import { editsBetween, withWords } from './edits.js';
import { findingsOf } from './findings.js';
import { riskOf } from './risk.js';

/** The canonical texts of two versions of a capability. One is absent if it was not listed. */
export interface Versions {
  readonly kind: CapabilityKind;
  readonly earlier: string | undefined;
  readonly later: string | undefined;
}

const parsed = (text: string | undefined): unknown => text && JSON.parse(text);

/** The part of a change's analysis that is needed to order and group it. */
export function rate({ kind, earlier, later }: Versions) {
  const edits = editsBetween(kind, parsed(earlier), parsed(later));
  return { risk: riskOf(edits), edits: edits.map(({ id, risk }) => ({ id, risk })) };
}

/** All that a reviewer is shown of a change. `size` is its length as JSON. */
export function analyse({ kind, earlier, later }: Versions) {
  const [was, definition] = [parsed(earlier), parsed(later)];
  const edits = editsBetween(kind, was, definition).map(withWords);
  const analysis = { risk: riskOf(edits), edits, ...findingsOf(definition, was), definition };
  return { ...analysis, size: JSON.stringify(analysis).length };
}

export type Rating = ReturnType<typeof rate>;
export type Analysis = ReturnType<typeof analyse>;

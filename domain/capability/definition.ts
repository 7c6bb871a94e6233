import { hash } from 'node:crypto';
import { canonical } from '../canonical.js';
import { clip } from '../clip.js';
import { isRecord, memberOf } from '../json/parsed-json.js';
import {
  mapStrings,
  MAX_JSON_DEPTH,
  members,
  nestsDeeperThan,
  type RawJson,
} from '../json/raw-json.js';
import { isPageUri, PIN_KEY, uiIn } from './apps.js';
import {
  KINDS,
  MAX_IDENTIFIER_LENGTH,
  type CapabilityKind,
  type ReadDefinition,
} from './capability.js';

const MAX_DEFINITION_BYTES = 64 * 1024;
const MAX_TITLE_LENGTH = 200;
export const MAX_DESCRIPTION_LENGTH = 10_000;

/** What becomes of one listed entry. One that is `overLimit` fails the whole reading. */
export type Entry =
  | {
      readonly definition: ReadDefinition;
      /** Whether it had `_meta.ui`, kept or not, and the page that this names. */
      readonly hasUi?: boolean;
      readonly page?: string | undefined;
      readonly isRounded?: boolean;
    }
  | { readonly skipped: string }
  | { readonly overLimit: string };

export const fingerprintOf = (text: string | Uint8Array) => hash('sha256', text);

const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

export const textOf = ({ text }: ReadDefinition) => decoder.decode(text);

/** Makes an entry's canonical text and fingerprint. Its validity is judged later, from that text. */
export function readEntry(kind: CapabilityKind, json: RawJson, keepsUi = false): Entry {
  if (nestsDeeperThan(json, MAX_JSON_DEPTH)) {
    return { overLimit: `A definition is nested deeper than ${MAX_JSON_DEPTH} levels.` };
  }
  // Changed in place: a copy would lose a key named `__proto__`.
  const entry: unknown = JSON.parse(json);
  if (!isRecord(entry)) return { skipped: 'not an object' };
  const field = KINDS[kind].identifier;
  const name = entry[field];
  if (typeof name !== 'string' || name === '') return { skipped: `no ${field}` };
  const overlong = [field, 'name'].find((key) => isOverlong(entry[key]));
  if (overlong) return { skipped: `${overlong} longer than ${MAX_IDENTIFIER_LENGTH} characters` };
  if (name.includes('\0') || !name.isWellFormed()) {
    return { skipped: `${field} contains NUL or a lone surrogate` };
  }

  const ui = uiIn(entry._meta);
  delete entry._meta;
  if (keepsUi && ui !== undefined) entry._meta = { ui };
  if (typeof entry.title === 'string') entry.title = clip(entry.title, MAX_TITLE_LENGTH);
  if (typeof entry.description === 'string') {
    entry.description = clip(entry.description, MAX_DESCRIPTION_LENGTH);
  }
  const page = memberOf(ui, 'resourceUri');
  return {
    ...hashed(kind, name, entry),
    ...(ui !== undefined && { hasUi: true, page: isPageUri(page) ? page : undefined }),
    ...(hasLongInteger(json) && { isRounded: true }),
  };
}

/** A page's definition with the `pin` of what reading it gave, or with the reason that it has none. */
export function withPin(page: ReadDefinition, pin: object): Entry {
  const entry = JSON.parse(textOf(page)) as Record<string, unknown>;
  entry._meta = { ui: memberOf(entry._meta, 'ui'), [PIN_KEY]: pin };
  return hashed(page.kind, page.name, entry);
}

const LONG_INTEGER = /(?<![\d.])\d{16,}(?![\d.eE])/g;

/** Whether the canonical text of an entry spells any integer with other digits. */
function hasLongInteger(json: RawJson) {
  if (json.search(LONG_INTEGER) < 0) return false;
  return [...(members(json) ?? [])]
    .flatMap(([key, value]) =>
      key === '_meta' ? [] : (mapStrings(value, () => '').match(LONG_INTEGER) ?? []),
    )
    .some((digits) => String(Number(digits)) !== digits);
}

function hashed(kind: CapabilityKind, name: string, entry: object): Entry {
  const text = encoder.encode(canonical(entry));
  if (text.length > MAX_DEFINITION_BYTES) {
    return { overLimit: `A definition is larger than ${MAX_DEFINITION_BYTES / 1024} KiB: ${name}` };
  }
  return { definition: { kind, name, fingerprint: fingerprintOf(text), text } };
}

const isOverlong = (value: unknown) =>
  typeof value === 'string' && clip(value, MAX_IDENTIFIER_LENGTH) !== value;

import { hash } from 'node:crypto';
import { canonical } from '../canonical.js';
import { clip } from '../clip.js';
import { isRecord } from '../json/parsed-json.js';
import { MAX_JSON_DEPTH, nestsDeeperThan, type RawJson } from '../json/raw-json.js';
import {
  KINDS,
  MAX_IDENTIFIER_LENGTH,
  type CapabilityKind,
  type ReadDefinition,
} from './capability.js';

const MAX_DEFINITION_BYTES = 64 * 1024;
const MAX_TITLE_LENGTH = 200;
const MAX_DESCRIPTION_LENGTH = 10_000;

/** What becomes of one listed entry. One that is `overLimit` fails the whole reading. */
export type Entry =
  | { readonly definition: ReadDefinition }
  | { readonly skipped: string }
  | { readonly overLimit: string };

export const fingerprintOf = (text: string | Uint8Array) => hash('sha256', text);

const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

export const textOf = ({ text }: ReadDefinition) => decoder.decode(text);

/** Makes an entry's canonical text and fingerprint. Its validity is judged later, from that text. */
export function readEntry(kind: CapabilityKind, json: RawJson): Entry {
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

  delete entry._meta;
  if (typeof entry.title === 'string') entry.title = clip(entry.title, MAX_TITLE_LENGTH);
  if (typeof entry.description === 'string') {
    entry.description = clip(entry.description, MAX_DESCRIPTION_LENGTH);
  }
  const text = encoder.encode(canonical(entry));
  if (text.length > MAX_DEFINITION_BYTES) {
    return { overLimit: `A definition is larger than ${MAX_DEFINITION_BYTES / 1024} KiB: ${name}` };
  }
  return { definition: { kind, name, fingerprint: fingerprintOf(text), text } };
}

const isOverlong = (value: unknown) =>
  typeof value === 'string' && clip(value, MAX_IDENTIFIER_LENGTH) !== value;

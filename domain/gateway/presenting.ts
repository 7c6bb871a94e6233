import { KINDS, type CapabilityKind } from '../capability/capability.js';
import { describesObject } from '../capability/validity.js';
import {
  arrayText,
  elements,
  isObject,
  members,
  objectText,
  stringOf,
  type RawJson,
} from '../json/raw-json.js';
import { qualifiedUri } from './names.js';
import { META_KEYS, type Era } from './revisions.js';

/** The text that was hashed, under the client's name, less an output schema that clients reject. */
export function presentDefinition(kind: CapabilityKind, text: RawJson, listedAs: string): RawJson {
  const fields = members(text) ?? new Map<string, RawJson>();
  fields.set(KINDS[kind].identifier, JSON.stringify(listedAs));
  if (kind === 'tool' && !describesObject(JSON.parse(fields.get('outputSchema') ?? 'null'))) {
    fields.delete('outputSchema');
  }
  return objectText(fields);
}

/** A server's result as a client of `era` gets it. What is not rewritten keeps its exact text. */
export function presentResult(
  result: RawJson,
  kind: CapabilityKind,
  slug: string,
  era: Era,
): { readonly json: RawJson; readonly isError: boolean } {
  const fields = members(result) ?? new Map<string, RawJson>();
  const isRead = KINDS[kind].calledAs === 'resource';
  if (isRead) rewriteEach(fields, 'contents', (item) => withUri(item, slug));
  else if (kind === 'tool') rewriteEach(fields, 'content', (block) => presentBlock(block, slug));
  else {
    rewriteEach(fields, 'messages', (message) =>
      withMember(message, 'content', (block) => presentBlock(block, slug)),
    );
  }

  const meta = members(fields.get('_meta'));
  if (meta?.delete(META_KEYS.serverInfo) && meta.size === 0) fields.delete('_meta');
  else if (meta) fields.set('_meta', objectText(meta));

  // Content that is not an object is dropped in every era, as its output schema is.
  if (!isObject(fields.get('structuredContent'))) fields.delete('structuredContent');

  if (era === 'legacy') {
    for (const key of ['resultType', 'ttlMs', 'cacheScope']) fields.delete(key);
  } else {
    fields.set('resultType', '"complete"');
    if (isRead) {
      // Whatever the server says, not every caller may read the resource, so no cache may share it.
      fields.set('cacheScope', '"private"');
      if (!/^\d{1,15}$/.test(fields.get('ttlMs') ?? '')) fields.set('ttlMs', '0');
    }
  }
  return { json: objectText(fields), isError: kind === 'tool' && fields.get('isError') === 'true' };
}

type Rewrite = (json: RawJson) => RawJson;

function rewriteEach(fields: Map<string, RawJson>, key: string, rewrite: Rewrite) {
  const list = fields.get(key);
  const mayHoldUri = list !== undefined && (list.includes('"uri"') || list.includes('\\u00'));
  const items = mayHoldUri ? elements(list) : undefined;
  if (items) fields.set(key, arrayText(items.map(rewrite)));
}

function withMember(json: RawJson, key: string, rewrite: Rewrite): RawJson {
  const fields = members(json);
  const value = fields?.get(key);
  return fields && value !== undefined ? objectText(fields.set(key, rewrite(value))) : json;
}

const withUri = (json: RawJson, slug: string) =>
  withMember(json, 'uri', (value) => {
    const uri = stringOf(value);
    return uri === undefined ? value : JSON.stringify(qualifiedUri(slug, uri));
  });

function presentBlock(block: RawJson, slug: string): RawJson {
  const type = stringOf(members(block)?.get('type'));
  if (type === 'resource_link') return withUri(block, slug);
  return type === 'resource' ? withMember(block, 'resource', (item) => withUri(item, slug)) : block;
}

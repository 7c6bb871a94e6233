import { isPageUri, PIN_KEY } from '../capability/apps.js';
import { KINDS, type CallKind, type CapabilityKind } from '../capability/capability.js';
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
import { pageUri, qualifiedUri } from './names.js';
import { META_KEYS, type Era } from './revisions.js';

/** The official clients refuse a boolean as a property's schema. These objects mean the same. */
const AS_OBJECT: Readonly<Record<RawJson, RawJson>> = { true: '{}', false: '{"not":{}}' };

function withObjectSchemas(properties: RawJson) {
  const schemas = members(properties) ?? [];
  return objectText(Array.from(schemas, ([name, schema]) => [name, AS_OBJECT[schema] ?? schema]));
}

/**
 * The text that was hashed, under the client's names for it and its page, and less what clients
 * reject or have no use for: an output schema that describes no object, and a page's pin.
 */
export function presentDefinition(
  kind: CapabilityKind,
  text: RawJson,
  listedAs: string,
  slug: string,
): RawJson {
  const fields = members(text) ?? new Map<string, RawJson>();
  fields.set(KINDS[kind].identifier, JSON.stringify(listedAs));
  if (kind === 'tool' && !describesObject(JSON.parse(fields.get('outputSchema') ?? 'null'))) {
    fields.delete('outputSchema');
  }
  for (const key of kind === 'tool' ? ['inputSchema', 'outputSchema'] : []) {
    const schema = fields.get(key);
    if (schema === undefined || !/:(true|false)/.test(schema)) continue;
    fields.set(key, withMember(schema, 'properties', withObjectSchemas));
  }
  const meta = members(fields.get('_meta'));
  const ui = meta?.get('ui');
  if (ui !== undefined) {
    const asPage = (uri: string) => (isPageUri(uri) ? pageUri(slug, uri) : uri);
    fields.set('_meta', `{"ui":${withUri(ui, asPage, 'resourceUri')}}`);
  } else if (meta?.has(PIN_KEY)) fields.delete('_meta');
  return objectText(fields);
}

/** Whose result it is. `isPage` is set for a page that has been checked against its pin. */
interface Source {
  readonly slug: string;
  readonly apps?: boolean;
  readonly isPage?: boolean | undefined;
}

/** A server's result as a client of `era` gets it. What is not rewritten keeps its exact text. */
export function presentResult(
  result: RawJson,
  kind: CallKind | 'completion',
  source: Source,
  era: Era,
): { readonly json: RawJson; readonly isError: boolean } {
  const fields = members(result) ?? new Map<string, RawJson>();
  const isRead = kind === 'resource';
  if (isRead) {
    const qualify = source.isPage ? pageUri : qualifiedUri;
    rewriteEach(fields, 'contents', (item) => withUri(item, (uri) => qualify(source.slug, uri)));
  } else if (kind !== 'completion') {
    rewriteBlocks(fields, kind, (block) => presentBlock(block, source));
  }

  const meta = members(fields.get('_meta'));
  if (meta?.delete(META_KEYS.serverInfo) && meta.size === 0) fields.delete('_meta');
  else if (meta) fields.set('_meta', objectText(meta));

  if (era === 'legacy') {
    // These revisions allow only an object there.
    if (!isObject(fields.get('structuredContent'))) fields.delete('structuredContent');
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

function rewriteBlocks(fields: Map<string, RawJson>, kind: CallKind, rewrite: Rewrite) {
  if (kind === 'tool') rewriteEach(fields, 'content', rewrite);
  else rewriteEach(fields, 'messages', (message) => withMember(message, 'content', rewrite));
}

const withUri = (json: RawJson, rename: (uri: string) => string, key = 'uri') =>
  withMember(json, key, (value) => {
    const uri = stringOf(value);
    return uri === undefined ? value : JSON.stringify(rename(uri));
  });

/** An embedded resource never keeps the scheme of pages, since nothing has pinned it. */
function presentBlock(block: RawJson, { slug, apps }: Source): RawJson {
  const type = stringOf(members(block)?.get('type'));
  if (type === 'resource_link') {
    return withUri(block, (uri) => (apps && isPageUri(uri) ? pageUri : qualifiedUri)(slug, uri));
  }
  if (type !== 'resource') return block;
  return withMember(block, 'resource', (item) => withUri(item, (uri) => qualifiedUri(slug, uri)));
}

/** The server's own URIs of the links in a tool's or a prompt's result. */
export function linksIn(result: RawJson, kind: CallKind): Set<string> {
  const links = new Set<string>();
  rewriteBlocks(members(result) ?? new Map<string, RawJson>(), kind, (block) => {
    const fields = members(block);
    const uri = stringOf(fields?.get('uri'));
    if (uri !== undefined && stringOf(fields?.get('type')) === 'resource_link') links.add(uri);
    return block;
  });
  return links;
}

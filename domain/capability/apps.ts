// MCP Apps: what a definition says of pages, and how a page is pinned to its definition.
import { hash } from 'node:crypto';
import { isRecord, memberOf } from '../json/parsed-json.js';
import { elements, members, stringOf, type RawJson } from '../json/raw-json.js';
import { PIN_KEY } from './page-pin.js';

export { PIN_KEY };

export const APPS_EXTENSION = 'io.modelcontextprotocol/ui';
export const PAGE_TYPE = 'text/html;profile=mcp-app';
export const PAGE_SCHEME = 'ui://';
export const MAX_PAGES = 100;

export const isPageUri = (uri: unknown): uri is string =>
  typeof uri === 'string' && uri.startsWith(PAGE_SCHEME);

/** The `ui` of a listed entry's `_meta`. The deprecated flat key counts as its `resourceUri`. */
export function uiIn(meta: unknown): unknown {
  const [ui, resourceUri] = [memberOf(meta, 'ui'), memberOf(meta, 'ui/resourceUri')];
  if (resourceUri === undefined || (ui !== undefined && !isRecord(ui))) return ui;
  return { resourceUri, ...ui };
}

/** What a definition says of Apps. */
export function appFactsOf(definition: unknown) {
  const meta = memberOf(definition, '_meta');
  const visibility = memberOf(memberOf(meta, 'ui'), 'visibility');
  const isFor = (caller: string) => !Array.isArray(visibility) || visibility.includes(caller);
  return { pin: memberOf(meta, PIN_KEY), isForModel: isFor('model'), isForPages: isFor('app') };
}

/**
 * The page in the result of reading `uri`: its pin, and contents that hold only what the pin covers.
 * `ui` has the page's permissions and content security policy.
 */
export function pageIn(result: RawJson, uri: string) {
  const items = elements(members(result)?.get('contents'))?.map((item) => members(item)) ?? [];
  const item =
    items.length === 1 ? items[0] : items.find((each) => stringOf(each?.get('uri')) === uri);
  const [text, blob] = [stringOf(item?.get('text')), stringOf(item?.get('blob'))];
  if (text === undefined && blob === undefined) return undefined;
  const bytes = text === undefined ? Buffer.from(blob ?? '', 'base64') : Buffer.from(text);
  const mimeType = stringOf(item?.get('mimeType'));
  const given = members(item?.get('_meta'))?.get('ui');
  const ui: unknown = given && JSON.parse(given);
  const body = text === undefined ? { blob: bytes.toString('base64') } : { text };
  return {
    pin: { sha256: hash('sha256', bytes), size: bytes.length, mimeType, ui },
    contents: [{ uri, mimeType, ...body, _meta: ui === undefined ? undefined : { ui } }],
  };
}

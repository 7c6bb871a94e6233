import { keysOf, memberOf } from '../json/parsed-json.js';
import { pointerStep } from './differences.js';

/** The protocol defines an image in this one place of a definition. */
const ICON_SOURCE = /^\/icons\/\d+\/src$/;
const EMBEDDED_IMAGE = /^data:image\/(?:png|jpe?g|gif|webp);base64,[A-Za-z\d+/]+={0,2}$/;

/** Whether `value`, at the JSON Pointer `path`, is an icon's bytes. A model may read all else. */
export const isImage = (path: string, value: unknown) =>
  typeof value === 'string' && ICON_SOURCE.test(path) && EMBEDDED_IMAGE.test(value);

/** The keys that a reader looks for first. */
const LEADING = ['name', 'uri', 'uriTemplate', 'title', 'type', 'description'];

const rank = (key: string) => (LEADING.includes(key) ? LEADING.indexOf(key) : LEADING.length);

/** The keys of `value` as they are shown: the leading ones, and then the others in their order. */
export const keysToRead = (value: unknown) => keysOf(value).sort((a, b) => rank(a) - rank(b));

/** Every key and string that a model may read in `value`, which is at `path` of a definition. */
export function textsIn(value: unknown, path = '', found: string[] = []): string[] {
  if (typeof value === 'string' && !isImage(path, value)) found.push(value);
  for (const key of keysOf(value)) {
    if (!Array.isArray(value)) found.push(key);
    textsIn(memberOf(value, key), path + pointerStep(key), found);
  }
  return found;
}

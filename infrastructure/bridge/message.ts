import { CODES } from '../../domain/gateway/error-codes.js';
import {
  jsonProblem,
  members,
  objectText,
  stringOf,
  type RawJson,
} from '../../domain/json/raw-json.js';

const MAX_MESSAGE_MIB = 32;
export const MAX_MESSAGE_BYTES = MAX_MESSAGE_MIB * 1024 * 1024;
export const TOO_LARGE = `larger than the bridge's limit of ${MAX_MESSAGE_MIB} MiB`;
/** The bridge never recurses, so this bounds only the memory that checking a message takes. */
const MAX_DEPTH = 100_000;

export type Outcome = readonly [member: 'result' | 'error', value: RawJson];

export interface Notice {
  readonly method: string;
  readonly params?: RawJson | undefined;
}

/** A JSON-RPC message whose id and contents are still the text that was sent. */
export type Message =
  | ({ readonly kind: 'request'; readonly id: RawJson } & Notice)
  | ({ readonly kind: 'notification' } & Notice)
  | { readonly kind: 'response'; readonly id: RawJson; readonly outcome: Outcome };

export function readMessage(text: string): Message | undefined {
  const all = jsonProblem(text, MAX_DEPTH) ? undefined : members(text);
  if (!all || stringOf(all.get('jsonrpc')) !== '2.0') return undefined;
  const [id, method, params] = [all.get('id'), stringOf(all.get('method')), all.get('params')];
  if (id === undefined) return method ? { kind: 'notification', method, params } : undefined;
  if (!/^["\d-]/.test(id)) return undefined;
  if (method) return { kind: 'request', id, method, params };
  const member = (['result', 'error'] as const).find((name) => all.has(name));
  return member && { kind: 'response', id, outcome: [member, all.get(member) ?? 'null'] };
}

/** Valid JSON has line breaks only between tokens, and both stdio and event streams end at one. */
const oneLine = (json: RawJson) => json.replaceAll(/[\r\n]/g, ' ');

/** A request, or without `id` a notification. */
export function noticeText({ method, params }: Notice, id?: RawJson): string {
  const head = `{"jsonrpc":"2.0",${id ? `"id":${id},` : ''}"method":${JSON.stringify(method)}`;
  return `${head}${params ? `,"params":${oneLine(params)}` : ''}}`;
}

export const responseText = (id: RawJson, [member, value]: Outcome) =>
  `{"jsonrpc":"2.0","id":${id},"${member}":${oneLine(value)}}`;

export const DONE: Outcome = ['result', '{}'];

export const failure = (message: string, code: number = CODES.internalError): Outcome => [
  'error',
  JSON.stringify({ code, message }),
];

export const memberOf = (json: RawJson | undefined, name: string) => members(json)?.get(name);

/** An object with some members replaced, and those given as undefined left out. */
export function edited(json: RawJson | undefined, edits: Record<string, RawJson | undefined>) {
  const all = members(json) ?? new Map<string, RawJson>();
  for (const [name, value] of Object.entries(edits)) {
    if (value === undefined) all.delete(name);
    else all.set(name, value);
  }
  return objectText(all);
}

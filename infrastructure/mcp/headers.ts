import type { Call, Target } from '../../application/ports/upstream.js';
import { IDENTITY_HEADER, PROVIDER_TOKEN_HEADER } from '../../domain/server/header-rules.js';
import { USER_AGENT } from '../outbound/fetch.js';

/** The transport sets these itself. A second value would make the request ambiguous. */
const OWN = new Set([
  ...'host accept content-type content-length last-event-id'.split(' '),
  ...'mcp-protocol-version mcp-session-id mcp-method mcp-name'.split(' '),
]);
const CREDENTIALS = ['Authorization', IDENTITY_HEADER, PROVIDER_TOKEN_HEADER].map((name) =>
  name.toLowerCase(),
);

const isParameter = (name: string) => name.toLowerCase().startsWith('mcp-param-');

/** What every request of an exchange carries, as names and values in turn. */
export function exchangeHeaders(target: Target['headers'], call: Call['headers'] = {}): string[] {
  const chosen = new Map<string, string>().set('user-agent', USER_AGENT);
  for (const source of [target, call]) {
    for (const name in source) chosen.set(name.toLowerCase(), source[name] ?? '');
  }
  const headers = ['accept', 'application/json, text/event-stream'];
  for (const [name, value] of chosen) {
    if (!OWN.has(name) && !isParameter(name)) headers.push(name, value);
  }
  return headers;
}

/** The `Mcp-Param-*` headers, which describe one request's body and go with no other. */
export function parameterFields(call: Call['headers'] = {}): string[] {
  const headers: string[] = [];
  for (const name in call) if (isParameter(name)) headers.push(name, call[name] ?? '');
  return headers;
}

export function secretsOf(target: Target, call: Call['headers'] = {}): string[] {
  const credentials = [...Object.entries(target.headers), ...Object.entries(call)]
    .filter(([name]) => CREDENTIALS.includes(name.toLowerCase()))
    .map(([, value]) => value);
  return [...target.secrets, ...credentials];
}

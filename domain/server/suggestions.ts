import { z } from 'zod';
import { component } from '../fields.js';
import type { LatestCall } from '../health/trouble.js';
import { ALLOWANCE_LIMITS } from './allowances.js';
import { identityHeader } from './header-rules.js';
import type { ServerSettings } from './settings.js';

const SUGGESTED_CALL_SECONDS = 600;

/** Each setting that can be suggested, with a value that would serve and the sign that calls for it. */
const SUGGESTIONS = {
  session: [
    'per_client',
    'The server hands out session ids. If it keeps state between calls, as a browser does, it needs a session for each client.',
  ],
  instructions: [true, 'The server has instructions, which no model is given.'],
  apps: [true, 'The server has pages for its tools (MCP Apps), which no client is shown.'],
  elicitation: [true, 'A call was refused because the server had a question for the person.'],
  resourceLinks: [true, 'A client asked for a resource that is not listed, as a link may name.'],
  maxCallSeconds: [SUGGESTED_CALL_SECONDS, "A call was cut off at the server's timeout."],
  maxMessageBytes: [ALLOWANCE_LIMITS.maxMessageBytes.max, 'A call or its result was too large.'],
  sendIdentityToken: [
    false,
    'The server refused a call whose Authorization header held the identity token. It may take that token for one of its own.',
  ],
} as const;

type Suggested = keyof typeof SUGGESTIONS;
const SUGGESTED = Object.keys(SUGGESTIONS) as Suggested[];

export const suggestionSchema = component('Suggestion', {
  setting: z.enum(SUGGESTED),
  value: z.union([z.string(), z.boolean(), z.number()]).describe('A value that would serve it.'),
  message: z.string().describe('What was seen.'),
});

function signOf({ kind, capability, outcome, reason }: LatestCall, server: ServerSettings) {
  if (reason === 'input_not_relayed') return 'elicitation';
  if (reason === 'too_large') return 'maxMessageBytes';
  if (reason === 'timeout' && server.maxCallSeconds === null) return 'maxCallSeconds';
  if (outcome === 'denied' && kind === 'resource' && capability === null) return 'resourceLinks';
  const isBearer = identityHeader(server.auth) === 'Authorization';
  return reason === 'credentials_refused' && isBearer ? 'sendIdentityToken' : undefined;
}

/** The settings that a server lacks, by the `signs` of its last reading and by its latest calls. */
export function suggestionsFor(
  server: ServerSettings,
  signs: readonly string[] = [],
  calls: readonly LatestCall[] = [],
): z.output<typeof suggestionSchema>[] {
  const seen = new Set([...signs, ...calls.map((call) => signOf(call, server))]);
  return SUGGESTED.flatMap((setting) => {
    const [value, message] = SUGGESTIONS[setting];
    return seen.has(setting) && server[setting] !== value ? { setting, value, message } : [];
  });
}

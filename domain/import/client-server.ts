// One server in a client's settings. Clients' field names don't clash, so one schema reads all.
import { z } from 'zod';
import { bridgeFor } from './bridge-command.js';
import { readFields } from './document.js';
import {
  oldTransport,
  Skip,
  turnedOff,
  type Connection,
  type Syntax,
  type Variables,
  type Written,
} from './entry.js';
import { splitUrl } from './query.js';
import { clientSyntax, fromEnvironment, written, type Inputs } from './variables.js';

/** Gemini's, that of most clients, and Windsurf's. The first that is set counts. */
export const URL_FIELDS = ['httpUrl', 'url', 'serverUrl'] as const;
const OAUTH_FIELDS = ['oauth', 'auth', 'scopes', 'oauth_resource', 'authProviderType'];
const HELPER_FIELDS = ['headersHelper', 'http_headers_helper'];
const FILTER_FIELDS = [
  'includeTools',
  'excludeTools',
  'disabledTools',
  'enabled_tools',
  'disabled_tools',
];
/** The fields that limit a call, each with its units in a second. */
const TIMEOUT_FIELDS = [
  ['tool_timeout_sec', 1],
  ['timeout', 1000],
] as const;

const MCP_REMOTE = /(^|[/\\])mcp-remote(@[^/\\]*|\.cmd)?$/;

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const text = z.string().nullish();
const texts = z.record(z.string(), scalar).nullish();

const serverSchema = z.looseObject({
  type: text,
  httpUrl: text,
  url: text,
  serverUrl: text,
  command: text,
  headers: texts,
  http_headers: texts,
  env_http_headers: texts,
  bearer_token: text,
  bearer_token_env_var: text,
  disabled: z.boolean().nullish(),
  enabled: z.boolean().nullish(),
});

const programSchema = z.object({
  args: z.union([z.array(scalar), z.string().transform((arg) => [arg])]).nullish(),
  env: z.record(z.string(), scalar.nullable()).nullish(),
  env_vars: z
    .array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]))
    .nullish(),
  envFile: text,
  cwd: text,
});

type ClientServer = z.output<typeof serverSchema>;

interface Remote {
  readonly url: string;
  readonly headers: readonly (readonly [name: string, value: string])[];
  /** The transport is undefined where the client would try both. */
  readonly transport: 'http' | 'sse' | undefined;
  readonly env?: ReadonlyMap<string, string>;
  readonly notes: readonly string[];
}

function programOf(server: ClientServer) {
  const { args, env, env_vars: passed, envFile, cwd } = readFields(programSchema, server);
  const command = server.command?.trim() ?? '';
  // People also write a whole command line as `command`.
  const isLine = !args?.length && /^[\w.-]+ [^"'\\]*$/.test(command);
  const words = command ? [...(isLine ? command.split(/ +/) : [command]), ...(args ?? [])] : [];
  const set = Object.entries(env ?? {}).flatMap(([name, value]) =>
    value === null ? [] : [[name, value] as const],
  );
  return {
    words,
    env: new Map(set),
    passed: passed ?? [],
    cwd: cwd ?? undefined,
    hasEnvFile: !!envFile,
  };
}

/** Claude Desktop's file holds only commands, and reaches a remote server through `mcp-remote`. */
function behindCommand(server: ClientServer): Remote {
  const program = programOf(server);
  const at = program.words.findIndex((word) => MCP_REMOTE.test(word));
  const args = at < 0 ? [] : program.words.slice(at + 1);
  const url = args.find((arg) => /^(https?:\/\/|\$\{)/i.test(arg));
  if (url === undefined) {
    const message = 'It is a local program (stdio). Only remote servers are registered.';
    throw new Skip('stdio', message, bridgeFor(program));
  }
  const valuesOf = (flag: string) => args.filter((_, index) => args[index - 1] === flag);
  const headers = valuesOf('--header').map((header) => {
    const colon = header.indexOf(':');
    if (colon < 0) throw new Skip('invalid_header', 'A --header is not written as "Name: value".');
    return [header.slice(0, colon), header.slice(colon + 1)] as const;
  });
  const [strategy] = valuesOf('--transport');
  return {
    url,
    headers,
    transport: strategy === 'sse-only' ? 'sse' : strategy === 'http-only' ? 'http' : undefined,
    env: program.env,
    notes: ['Taken from its mcp-remote command.'],
  };
}

function remoteOf(server: ClientServer): Remote {
  const url = URL_FIELDS.map((field) => server[field]).find(Boolean);
  const declared = server.type
    ?.trim()
    .toLowerCase()
    .replace(/^streamable[-_]?/, '');
  const type = server.httpUrl ? 'http' : declared;
  if (type === 'stdio' || (server.command && !url)) return behindCommand(server);
  if (type !== undefined && type !== 'http' && type !== 'sse') {
    throw new Skip('unknown_transport', 'Its "type" is not "http" (Streamable HTTP).');
  }
  if (!url) throw new Skip('malformed', 'It has no "url".');
  const headers = Object.entries({ ...server.headers, ...server.http_headers });
  return { url, headers, transport: type, notes: [] };
}

/** The headers that Codex has fields for. Each replaces an earlier one of its name. */
function withCodexHeaders(
  headers: readonly Written[],
  server: ClientServer,
  given: Variables,
  syntax: Syntax,
) {
  const { env_http_headers: named, bearer_token_env_var: variable, bearer_token: token } = server;
  const added: Written[] = Object.entries(named ?? {}).map(([name, source]) => ({
    name,
    isOptional: true,
    fill: () => fromEnvironment(source, given),
  }));
  function bearer() {
    const filled = variable ? fromEnvironment(variable, given) : syntax.fill(token ?? '');
    return { ...filled, text: `Bearer ${filled.text}` };
  }
  const replacing = (earlier: readonly Written[], later: readonly Written[]) => {
    const names = new Set(later.map(({ name }) => name.toLowerCase()));
    return [...later, ...earlier.filter(({ name }) => !names.has(name.toLowerCase()))];
  };
  return replacing(
    replacing(headers, added),
    variable || token ? [{ name: 'Authorization', fill: bearer }] : [],
  );
}

const turnsOff = z.union([
  z.object({ enabled: z.literal(false) }),
  z.tuple([]),
  z.literal('dynamic_discovery'),
]);

/** The first of `fields` that is set, and not to a value that turns it off. */
const firstSet = (server: ClientServer, fields: readonly string[]) =>
  fields.find((field) => server[field] && !turnsOff.safeParse(server[field]).success);

function notesOn(server: ClientServer) {
  if (firstSet(server, OAUTH_FIELDS)) {
    throw new Skip('oauth', "It has its client's own OAuth settings, which don't carry over.");
  }
  if (firstSet(server, HELPER_FIELDS)) {
    throw new Skip('header_helper', 'Its headers come from a command, which an import never runs.');
  }
  const filter = firstSet(server, FILTER_FIELDS);
  const limit = firstSet(
    server,
    TIMEOUT_FIELDS.map(([field]) => field),
  );
  const isUnusable = limit && callSecondsOf(server) === undefined;
  return [
    ...(filter ? [`Its "${filter}" does not carry over. Choose its tools in a gateway.`] : []),
    ...(isUnusable ? [`Its "${limit}" is no number, or is under a second, and is ignored.`] : []),
  ];
}

/** A limit under a second is ignored: some clients count `timeout` in seconds. */
const callSecondsOf = (server: ClientServer) =>
  TIMEOUT_FIELDS.map(([field, units]) => Number(scalar.safeParse(server[field]).data) / units).find(
    (seconds) => seconds >= 1,
  );

export function clientConnection(value: unknown, given: Variables, inputs: Inputs): Connection {
  const server = readFields(serverSchema, value);
  if (server.disabled || server.enabled === false) throw turnedOff();
  const remote = remoteOf(server);
  if (remote.transport === 'sse') throw oldTransport();
  const syntax = clientSyntax(given, inputs, { own: remote.env, isGemini: !!server.httpUrl });
  const { url, query } = splitUrl(remote.url, syntax);
  if (remote.transport === undefined && /\/sse\/?$/.test(url.text)) {
    const message =
      'Its URL ends in /sse, as for the old SSE transport. If not, add "type": "http".';
    throw new Skip('sse', message);
  }
  const headers = remote.headers.map(([name, each]) => ({ name, ...written(each, syntax) }));
  return {
    url,
    query,
    headers: withCodexHeaders(headers, server, given, syntax),
    callSeconds: callSecondsOf(server),
    notes: () => [...remote.notes, ...notesOn(server)],
  };
}

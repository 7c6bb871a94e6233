import { getNodeValue, type Node } from 'jsonc-parser';
import { z } from 'zod';
import { elementsOf, membersOf, readFields, valuesAt } from './document.js';
import { oldTransport, Skip, type Connection, type Entry, type Variables } from './entry.js';
import { fillClientText, type Inputs } from './variables.js';

/** Where VS Code keeps `servers` and `inputs`: mcp.json, settings, a workspace, a dev container. */
const VS_CODE_SECTIONS = [[], ['mcp'], ['settings', 'mcp'], ['customizations', 'vscode', 'mcp']];

const BRIDGE = /(^|[/\\])mcp-remote(@[^/\\]*|\.cmd)?$/;

const texts = z.record(z.string(), z.union([z.string(), z.number().transform(String)])).nullish();

const serverSchema = z.object({
  type: z.string().nullish(),
  url: z.string().nullish(),
  headers: texts,
  command: z.string().nullish(),
  args: z.unknown().optional(),
  env: z.unknown().optional(),
  disabled: z.boolean().nullish(),
  oauth: z.unknown().optional(),
  auth: z.unknown().optional(),
  headersHelper: z.unknown().optional(),
});

const inputSchema = z.object({
  id: z.string(),
  default: z.string().optional(),
  password: z.boolean().optional(),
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

/** Claude Desktop's file holds only commands, and reaches a remote server through `mcp-remote`. */
function bridged(server: ClientServer): Remote {
  const words = [server.command, server.args].flat().filter((word) => typeof word === 'string');
  const at = words.findIndex((word) => BRIDGE.test(word));
  const args = at < 0 ? [] : words.slice(at + 1);
  const url = args.find((arg) => /^(https?:\/\/|\$\{)/i.test(arg));
  if (url === undefined) {
    throw new Skip('stdio', 'It is a local program (stdio). Only remote servers are registered.');
  }
  const valuesOf = (flag: string) => args.filter((_, index) => args[index - 1] === flag);
  const headers = valuesOf('--header').map((header) => {
    const colon = header.indexOf(':');
    if (colon < 0) throw new Skip('invalid_header', 'A --header is not written as "Name: value".');
    return [header.slice(0, colon), header.slice(colon + 1)] as const;
  });
  const [strategy] = valuesOf('--transport');
  const { env } = readFields(z.object({ env: texts }), server);
  return {
    url,
    headers,
    transport: strategy === 'sse-only' ? 'sse' : strategy === 'http-only' ? 'http' : undefined,
    env: new Map(Object.entries(env ?? {})),
    notes: ['Taken from its mcp-remote command.'],
  };
}

function remoteOf(server: ClientServer): Remote {
  const { url, command } = server;
  const type = server.type
    ?.trim()
    .toLowerCase()
    .replace(/^streamable[-_]?/, '');
  if (type === 'stdio' || (command && !url)) return bridged(server);
  if (type !== undefined && type !== 'http' && type !== 'sse') {
    throw new Skip('unknown_transport', 'Its "type" is not "http" (Streamable HTTP).');
  }
  if (!url) throw new Skip('malformed', 'It has no "url".');
  return { url, headers: Object.entries(server.headers ?? {}), transport: type, notes: [] };
}

function connectionOf(node: Node, given: Variables, inputs: Inputs): Connection {
  const server = readFields(serverSchema, getNodeValue(node));
  if (server.disabled) throw new Skip('disabled', 'It is turned off in the file.');
  const { url, headers, transport, env, notes } = remoteOf(server);
  if (transport === 'sse') throw oldTransport();
  const filled = (text: string) => fillClientText(text, given, inputs, env);
  const address = filled(url);
  if (transport === undefined && /\/sse\/?$/.test(address.text.trim())) {
    const message =
      'Its URL ends in /sse, as for the old SSE transport. If not, add "type": "http".';
    throw new Skip('sse', message);
  }
  function credentials() {
    if (server.oauth || server.auth) {
      throw new Skip('oauth', "It has its client's own OAuth settings, which don't carry over.");
    }
    if (server.headersHelper) {
      throw new Skip(
        'header_helper',
        'Its headers come from a command, which an import never runs.',
      );
    }
    return { headers: headers.map(([name, value]) => ({ name, value: filled(value) })), notes };
  }
  return { url: address, credentials };
}

function entriesIn(servers: Node, inputs: Inputs, project?: string): Entry[] {
  const members = membersOf(servers);
  const last = new Map(members.map(({ name, value }) => [name, value]));
  return members.map(({ name, value }) => ({
    name,
    project,
    shortName: name,
    connection(given) {
      if (last.get(name) === value) return connectionOf(value, given, inputs);
      throw new Skip('duplicate', 'A later entry has the same name, and clients use that one.');
    },
  }));
}

function declaredInputs(lists: readonly Node[]): Inputs {
  const declared = lists
    .flatMap(elementsOf)
    .flatMap((input) => inputSchema.safeParse(getNodeValue(input)).data ?? []);
  return new Map(declared.map((each) => [each.id, { ...each, isSecret: each.password }]));
}

/** The servers in a client's settings, or undefined if the file has no place for any. */
export function clientEntries(root: Node): Entry[] | undefined {
  const vsCode = (field: string) => [
    ...VS_CODE_SECTIONS.flatMap((section) => valuesAt(root, [...section, field])),
    ...valuesAt(root, [`mcp.${field}`]),
  ];
  const inputs = declaredInputs(vsCode('inputs'));
  const shared = [...valuesAt(root, ['mcpServers']), ...vsCode('servers')];
  const ofProjects = valuesAt(root, ['projects'])
    .flatMap(membersOf)
    .flatMap(({ name, value }) =>
      valuesAt(value, ['mcpServers']).map((servers) => ({ servers, project: name })),
    );
  const places = [...shared.map((servers) => ({ servers, project: undefined })), ...ofProjects];
  if (!places.some(({ servers }) => servers.type === 'object')) return undefined;
  return places.flatMap(({ servers, project }) => entriesIn(servers, inputs, project));
}

import { getNodeValue, type Node } from 'jsonc-parser';
import { z } from 'zod';
import { clientConnection, URL_FIELDS } from './client-server.js';
import { elementsOf, membersOf, valuesAt } from './document.js';
import { Skip, turnedOff, type Entry } from './entry.js';
import type { Inputs } from './variables.js';

/** Where most clients keep their servers, and where Codex does. */
const SECTIONS = ['mcpServers', 'mcp_servers'];

/** Where VS Code keeps `servers` and `inputs`: mcp.json, settings, a workspace, a dev container. */
const VS_CODE_SECTIONS = [[], ['mcp'], ['settings', 'mcp'], ['customizations', 'vscode', 'mcp']];

/** The lists of names that are turned off: Gemini's, and that of a project of Claude Code. */
const OFF_LISTS = [['mcp', 'excluded'], ['disabledMcpServers']];
/** Gemini's list of the only names that are on. */
const ON_LIST = ['mcp', 'allowed'];

const inputSchema = z.object({
  id: z.string(),
  default: z.string().optional(),
  password: z.boolean().optional(),
});

/** The entries in `servers`, which stands in the file's root or in a project: its `owner`. */
function entriesIn(servers: Node, owner: Node, inputs: Inputs, project?: string): Entry[] {
  const namesAt = (path: readonly string[]) =>
    valuesAt(owner, path)
      .flatMap(elementsOf)
      .map(({ value }) => String(value));
  const [off, on] = [new Set(OFF_LISTS.flatMap(namesAt)), new Set(namesAt(ON_LIST))];
  const members = membersOf(servers);
  const last = new Map(members.map(({ name, value }) => [name, value]));
  return members.map(({ name, value }) => ({
    name,
    project,
    shortName: name,
    connection(given) {
      if (off.has(name) || (on.size > 0 && !on.has(name))) throw turnedOff();
      if (last.get(name) === value) return clientConnection(getNodeValue(value), given, inputs);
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
  const shared = [
    ...SECTIONS.flatMap((section) => valuesAt(root, [section])),
    ...vsCode('servers'),
  ];
  const ofProjects = valuesAt(root, ['projects'])
    .flatMap(membersOf)
    .flatMap(({ name, value }) =>
      valuesAt(value, ['mcpServers']).map((servers) => ({ servers, owner: value, project: name })),
    );
  const places = [
    ...shared.map((servers) => ({ servers, owner: root, project: undefined })),
    ...ofProjects,
  ];
  if (!places.some(({ servers }) => servers.type === 'object')) return undefined;
  return places.flatMap(({ servers, owner, project }) =>
    entriesIn(servers, owner, inputs, project),
  );
}

/** The servers of a plugin's flat file. A package.json is none: it has more than objects. */
export function flatEntries(root: Node): Entry[] | undefined {
  const isRemark = (name: string) => /^[$_/]/.test(name);
  const members = membersOf(root).filter(
    ({ name, value }) => value.type === 'object' || !isRemark(name),
  );
  const isServer = (node: Node) =>
    [...URL_FIELDS, 'command'].some((field) => valuesAt(node, [field])[0]?.type === 'string');
  const isFlat =
    members.every(({ value }) => value.type === 'object') &&
    members.some(({ value }) => isServer(value));
  if (!isFlat) return undefined;
  const names = new Set(members.map(({ name }) => name));
  return entriesIn(root, root, new Map()).filter(({ name }) => names.has(name));
}

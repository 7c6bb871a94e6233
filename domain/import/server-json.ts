import { getNodeValue, type Node } from 'jsonc-parser';
import { z } from 'zod';
import { elementsOf, readFields, valuesAt } from './document.js';
import {
  oldTransport,
  Skip,
  type Connection,
  type Entry,
  type Variables,
  type Written,
} from './entry.js';
import { splitUrl } from './query.js';
import { inputValue, registrySyntax, written } from './variables.js';

const inputSchema = z.object({
  value: z.string().optional(),
  default: z.string().optional(),
  isSecret: z.boolean().optional(),
});

const inputsSchema = z
  .record(z.string(), inputSchema)
  .nullish()
  .transform((inputs) => new Map(Object.entries(inputs ?? {})));

const headerSchema = inputSchema.extend({
  name: z.string(),
  isRequired: z.boolean().optional(),
  variables: inputsSchema,
});

const remoteSchema = z.object({
  type: z.string(),
  url: z.string(),
  headers: z.array(headerSchema).nullish(),
  variables: inputsSchema,
});

const optionalText = z.string().optional().catch(undefined);

const serverSchema = z
  .object({
    name: z.string(),
    title: optionalText,
    description: optionalText,
    remotes: z.array(z.unknown()).nullish(),
    packages: z.unknown().optional(),
  })
  .refine(({ name, remotes, packages }) => remotes ?? packages ?? /^[^@/]+\/[^/]+$/.test(name));

function connectionOf(value: unknown, given: Variables): Connection {
  const remote = readFields(remoteSchema, value);
  const { type, url } = remote;
  if (type === 'sse') throw oldTransport();
  if (type !== 'streamable-http') {
    throw new Skip('unknown_transport', 'Its "type" is not "streamable-http".');
  }
  const headers = (remote.headers ?? []).map((header): Written => {
    const { name, value: template, isRequired } = header;
    const syntax = registrySyntax(given, new Map([...remote.variables, ...header.variables]));
    const text: Omit<Written, 'name'> = template
      ? written(template, syntax)
      : { fill: () => inputValue(name, header, given) };
    // The registry's word that a header is secret outweighs its looks.
    const literal = header.isSecret ? undefined : text.literal;
    const isOptional = !isRequired;
    return { ...text, name, literal, isOptional, mayBeEmpty: isOptional && literal === undefined };
  });
  return { ...splitUrl(url, registrySyntax(given, remote.variables)), headers, notes: () => [] };
}

function entriesOf({ name, title, description, remotes }: z.output<typeof serverSchema>): Entry[] {
  const [namespace = '', own = namespace] = name.split('/');
  // Many servers are named like com.example/mcp, where only the namespace tells them apart.
  const isGeneric = /^(mcp|server|mcp-server|remote)$/i.test(own);
  const shortName = isGeneric ? (namespace.split('.').at(-1) ?? own) : own;
  const entry = { name, shortName, title, description };
  if (remotes?.length) {
    return remotes.map((remote) => ({
      ...entry,
      connection: (given) => connectionOf(remote, given),
    }));
  }
  const connection = () => {
    throw new Skip('stdio', 'It has no "remotes": it is a package to run, not a remote server.');
  };
  return [{ ...entry, connection }];
}

/** The remotes of an MCP Registry server.json, alone or as the registry's API wraps it. */
export function registryEntries(root: Node): Entry[] | undefined {
  const listed = valuesAt(root, ['servers']).flatMap(elementsOf);
  const servers = [root, ...listed]
    .map((node) => valuesAt(node, ['server'])[0] ?? node)
    .filter((node) => valuesAt(node, ['name']).length > 0)
    .flatMap((node) => serverSchema.safeParse(getNodeValue(node)).data ?? []);
  return servers.length > 0 ? servers.flatMap(entriesOf) : undefined;
}

// Runs a script with the official client, and keeps all that the client was told.
import { Client } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { MODERN } from '../support/fixture-server.js';

const CAPABILITIES = {
  elicitation: { form: {}, url: {} },
  extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } },
};
/** The client's own schemas would drop the members that they do not know. */
const ANY_RESULT = z.looseObject({});
const LISTS = {
  tools: ['tools/list', 'name'],
  prompts: ['prompts/list', 'name'],
  resources: ['resources/list', 'uri'],
  resourceTemplates: ['resources/templates/list', 'uriTemplate'],
};

/** Gives what `script` was told, by its steps' methods and labels, in the server's own names. */
export async function transcriptOf(script, transport, renaming, revision) {
  const client = new Client(
    { name: 'differential', version: '1' },
    {
      capabilities: CAPABILITIES,
      ...(revision === MODERN && { versionNegotiation: { mode: { pin: MODERN } } }),
    },
  );
  const transcript = {};
  const note = (label, value) => (transcript[label] = renaming.undo(value));

  /** Gives the answer as the client got it. An error ends the script. */
  async function send(label, method, params = {}, options = {}) {
    const answer = await client.request({ method, params }, ANY_RESULT, options);
    note(`${method} ${label}`.trim(), answer);
    return answer;
  }

  /** Keeps a list by its items' names, so that a difference has a path that says whose it is. */
  async function list(kind) {
    const [method, identifier] = LISTS[kind];
    const answer = await send('', method);
    const { [kind]: items, ...rest } = transcript[method];
    const byName = Object.fromEntries(items.map((item) => [item[identifier], item]));
    transcript[method] = {
      ...rest,
      ...byName,
      order: items.map((item) => item[identifier]).join(),
    };
    return answer[kind];
  }

  await client.connect(transport);
  try {
    note('server', client.getServerVersion());
    transcript.capabilities = client.getServerCapabilities();
    note('instructions', client.getInstructions());
    await script({
      ...renaming,
      client,
      note,
      send,
      list,
      call: (label, own, args = {}, options = {}) =>
        send(label, 'tools/call', { name: renaming.name(own), arguments: args }, options),
    });
    await transport.terminateSession?.();
  } finally {
    await client.close();
  }
  return transcript;
}

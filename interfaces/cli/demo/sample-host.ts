import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import {
  CallToolRequestSchema,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListResourcesRequestSchema,
  ListToolsRequestSchema,
  ReadResourceRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import type { Release } from './samples/release.js';

function mcpServer(name: string, { tools, prompts = [], resources = [], answers }: Release) {
  const capabilities = { tools: {}, prompts: {}, resources: {} };
  const server = new Server({ name, version: 'sample' }, { capabilities });
  const answer = (to: string) => ({ type: 'text', text: answers[to] ?? 'Done.' }) as const;
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(ListPromptsRequestSchema, () => ({ prompts }));
  server.setRequestHandler(ListResourcesRequestSchema, () => ({ resources }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => ({
    content: [answer(params.name)],
  }));
  server.setRequestHandler(GetPromptRequestSchema, ({ params }) => ({
    messages: [{ role: 'user', content: answer(params.name) }],
  }));
  server.setRequestHandler(ReadResourceRequestSchema, ({ params: { uri } }) => ({
    contents: [{ uri, text: answer(uri).text }],
  }));
  return server;
}

export type SampleHost = Awaited<ReturnType<typeof startSampleHost>>;

/** Runs the sample MCP servers on one free loopback port, each at `/NAME/mcp`. */
export async function startSampleHost() {
  const running = new Map<string, Release>();

  async function handle(request: IncomingMessage, response: ServerResponse) {
    const name = request.url?.split('/')[1] ?? '';
    const release = running.get(name);
    if (release === undefined) return void response.writeHead(503).end();
    const server = mcpServer(name, release);
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    response.on('close', () => void server.close());
    await server.connect(transport);
    await transport.handleRequest(request, response);
  }

  const http = createServer((request, response) => {
    handle(request, response).catch(() => response.destroy());
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const { port } = http.address() as AddressInfo;

  return {
    /** Gives the server's URL, which is the same for all of its releases. */
    deploy(name: string, release: Release) {
      running.set(name, release);
      return `http://127.0.0.1:${port}/${name}/mcp`;
    },
    takeDown: (name: string) => void running.delete(name),
    async close() {
      const closed = once(http.close(), 'close');
      http.closeAllConnections();
      await closed;
    },
  };
}

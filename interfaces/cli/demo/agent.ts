import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { McpError, type CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { VERSION } from '../../version.js';

export type Agent = Awaited<ReturnType<typeof connectAgent>>;

/** The official SDK's client, connected to a gateway as any agent would be. */
export async function connectAgent(url: string, key: string) {
  const client = new Client({ name: 'mcp-ledger-demo', version: VERSION });
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  return {
    toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
    async call(name: string, args: Record<string, string>) {
      try {
        const { content } = (await client.callTool({ name, arguments: args })) as CallToolResult;
        const texts = content.flatMap((part) => (part.type === 'text' ? part.text : []));
        return { refused: false, text: texts.join(' ') };
      } catch (error) {
        if (!(error instanceof McpError)) throw error;
        return { refused: true, text: error.message };
      }
    },
    close: () => client.close(),
  };
}

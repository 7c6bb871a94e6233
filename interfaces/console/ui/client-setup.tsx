import { useState } from 'react';
import { CodeBlock } from './code.js';
import { Segmented } from './filters.js';

const json = (value: unknown) => JSON.stringify(value, null, 2);

type Setup = (slug: string, url: string, authorization: string) => string;

const CLIENTS = {
  claude: {
    label: 'Claude Code',
    where: 'Run this in a terminal.',
    text: (slug, url, authorization) =>
      `claude mcp add --transport http ${slug} ${url} --header "Authorization: ${authorization}"`,
  },
  vscode: {
    label: 'VS Code',
    where: 'Run “MCP: Open User Configuration”, and add this.',
    text: (slug, url, Authorization) =>
      json({ servers: { [slug]: { type: 'http', url, headers: { Authorization } } } }),
  },
  cursor: {
    label: 'Cursor',
    where: 'Add this to ~/.cursor/mcp.json.',
    text: (slug, url, Authorization) =>
      json({ mcpServers: { [slug]: { url, headers: { Authorization } } } }),
  },
} satisfies Record<string, { label: string; where: string; text: Setup }>;

type Client = keyof typeof CLIENTS;

const OPTIONS = (Object.keys(CLIENTS) as Client[]).map((value) => ({
  value,
  label: CLIENTS[value].label,
}));

interface ClientSetupProps {
  readonly gateway: { readonly slug: string; readonly url: string };
  /** Without it, the text has a place for one. */
  readonly gatewayKey?: string | undefined;
}

/** What to paste into an MCP client so that it uses a gateway. */
export function ClientSetup({ gateway, gatewayKey = 'YOUR_GATEWAY_KEY' }: ClientSetupProps) {
  const [client, setClient] = useState<Client>('claude');
  const { where, text } = CLIENTS[client];
  return (
    <div className="stack tight">
      <div>
        <Segmented label="Client" value={client} onChange={setClient} options={OPTIONS} />
      </div>
      <p className="muted">{where}</p>
      <CodeBlock
        label="configuration"
        text={text(gateway.slug, gateway.url, `Bearer ${gatewayKey}`)}
      />
    </div>
  );
}

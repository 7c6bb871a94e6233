import { useState } from 'react';
import { CodeBlock } from './code.js';
import { Segmented } from './filters.js';

const json = (value: unknown) => JSON.stringify(value, null, 2);

type Setup = (slug: string, url: string, headers?: { Authorization: string }) => string;

const CLIENTS = {
  claude: {
    label: 'Claude Code',
    where: 'Run this in a terminal.',
    text: (slug, url, headers) =>
      `claude mcp add --transport http ${slug} ${url}` +
      (headers ? ` --header "Authorization: ${headers.Authorization}"` : ''),
  },
  vscode: {
    label: 'VS Code',
    where: 'Run “MCP: Open User Configuration”, and add this.',
    text: (slug, url, headers) => json({ servers: { [slug]: { type: 'http', url, headers } } }),
  },
  cursor: {
    label: 'Cursor',
    where: 'Add this to ~/.cursor/mcp.json.',
    text: (slug, url, headers) => json({ mcpServers: { [slug]: { url, headers } } }),
  },
} satisfies Record<string, { label: string; where: string; text: Setup }>;

type Client = keyof typeof CLIENTS;

const CREDENTIALS = { '': 'Sign in', YOUR_GATEWAY_KEY: 'With a key' };

interface ClientSetupProps {
  readonly gateway: { readonly slug: string; readonly url: string };
  /** Without a key, the client signs its person in, or the text has a place for one. */
  readonly gatewayKey?: string | undefined;
}

/** What to paste into an MCP client so that it uses a gateway. */
export function ClientSetup({ gateway, gatewayKey }: ClientSetupProps) {
  const [client, setClient] = useState<Client>('claude');
  const [standIn, setStandIn] = useState('');
  const { where, text } = CLIENTS[client];
  const key = gatewayKey ?? standIn;
  const headers = key ? { Authorization: `Bearer ${key}` } : undefined;
  return (
    <div className="stack tight">
      <div className="row">
        <Segmented label="Client" value={client} onChange={setClient} options={CLIENTS} />
        {!gatewayKey && (
          <Segmented
            label="Credential"
            value={standIn}
            onChange={setStandIn}
            options={CREDENTIALS}
          />
        )}
      </div>
      <p className="muted">
        {where} {!key && 'The client then opens a browser, in which you allow it.'}
      </p>
      <CodeBlock label="configuration" text={text(gateway.slug, gateway.url, headers)} />
    </div>
  );
}

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sealCalls } from '../../application/audit/seal-calls.js';
import { createCallSeals } from '../../infrastructure/audit/call-seals-table.js';
import { eventually } from './eventually.js';

/** Sends one JSON-RPC request to a gateway, and gives the answer. */
export async function askGateway({ url, key }, method, params = {}) {
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${key}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
  });
  return JSON.parse(await response.text());
}

/** Calls these tools in turn, and gives their call records in the same order. */
export async function callsThrough(ledger, gateway, names) {
  const records = () => ledger.list(`/calls?gateway=${gateway.url.split('/').at(-1)}`);
  const earlier = (await records()).length;
  for (const name of names) await askGateway(gateway, 'tools/call', { name, arguments: {} });
  await eventually(
    'the call records',
    async () => (await records()).length === earlier + names.length,
  );
  return (await records()).slice(0, names.length).reverse();
}

/** One run of the sealing job. `parts` replace those that it is wired from. */
export const sealNow = ({ core }, batchSize?, parts = {}) =>
  sealCalls(
    { seals: createCallSeals(core.sql), commands: core.services.commands, ...parts },
    new AbortController().signal,
    batchSize,
  );

/** Gives `file(name, content?)`: a path in a folder that lasts as long as `t`. */
export function scratchFiles(t) {
  const folder = mkdtempSync(join(tmpdir(), 'mcp-ledger-audit-'));
  t.teardown(() => rmSync(folder, { recursive: true }));
  return (name, content?) => {
    if (content !== undefined) writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
}

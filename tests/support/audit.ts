import { sealCalls } from '../../application/audit/seal-calls.js';
import { createCallSeals } from '../../infrastructure/audit/call-seals-table.js';
import { eventually } from './eventually.js';
import { gatewayClient } from './gateway-client.js';

/** Sends one JSON-RPC request to a gateway, and gives the answer. */
export const askGateway = ({ url, key }, method, params?) =>
  gatewayClient(url, key).rpc(method, params);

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

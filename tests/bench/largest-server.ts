import { startFixture, tool } from '../support/fixture-server.js';
import { gatewayClient } from '../support/gateway-client.js';
import { TEAM } from '../support/ledger.js';
import { startServeProcess } from '../support/serve-process.js';
import { createStorage } from '../support/storage.js';

/** The most that a server may list: 500 of each kind, each with the fields of `restOf(index)`. */
export function largestRelease(restOf) {
  const entries = (make) =>
    Array.from({ length: 500 }, (_, index) => ({ ...make(`n${index}`), ...restOf(index) }));
  return {
    tools: entries(tool),
    prompts: entries((name) => ({ name })),
    resources: entries((name) => ({ name, uri: `memo:${name}` })),
    resourceTemplates: entries((name) => ({ name, uriTemplate: `memo:${name}/{id}` })),
  };
}

/**
 * A process with a gateway to `call`, which counts its `failedCalls`, and beside it a `large`
 * server that is yet to be filled and published.
 */
export async function startBesideGateway(storageOptions?) {
  const storage = await createStorage(storageOptions);
  const limits = { RATE_LIMIT_PER_KEY: '1000000', RATE_LIMIT_PER_PERSON: '1000000' };
  const ledger = await startServeProcess({ ...storage.settings, ...limits });
  const small = await startFixture(undefined, { tools: [tool('echo')] });
  const large = await startFixture(undefined, { pageSize: 15 });
  await ledger.api('POST', '/teams', { slug: TEAM, name: 'Tools' });
  await ledger.publish('small', small);
  const { url, key } = await ledger.gateway('small');
  const client = gatewayClient(url, key);
  let failed = 0;
  return {
    ledger,
    large,
    call: async () => {
      if (!(await client.call('small__echo')).text.includes('called echo')) failed++;
    },
    failedCalls: () => failed,
    remove: async () => {
      await Promise.all([ledger.stop(), small.close(), large.close()]);
      await storage.remove();
    },
  };
}

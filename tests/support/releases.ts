import { startFixture, tool } from './fixture-server.js';
import { gatewayClient } from './gateway-client.js';
import { TEAM } from './ledger.js';

/** A version of a server whose tool `a` has that description. */
export const saying = (description, ...more) => ({
  tools: [tool('a', { description }), tool('b'), ...more],
});

let servers = 0;

/** A new server that says "One.", with a platform gateway and one of its team's own. */
export async function deployedServer(t, ledger, { published = true, settings = {} } = {}) {
  const slug = `s${++servers}`;
  const path = `/servers/${slug}`;
  const fixture = await startFixture(t, saying('One.'));
  await (published ? ledger.publish : ledger.register)(slug, fixture, settings);
  const clientOf = ({ url, key }) => gatewayClient(url, key);
  const gateway = published && clientOf(await ledger.gateway(slug));
  const own = clientOf(await ledger.gateway(`${slug}-own`, { team: TEAM, servers: [{ slug }] }));
  const served = async (client = gateway) =>
    (await client.toolNames()).map((name) => name.split('__')[1]).join('');
  const submit = (definitions, label = 'next', more = {}) =>
    ledger.api('POST', `${path}/releases`, { label, definitions, ...more });
  const decide = ({ id, digest }, verb, body = verb === 'approve' ? { digest } : undefined) =>
    ledger.api('POST', `${path}/releases/${id}/${verb}`, body);
  return {
    slug,
    path,
    fixture,
    gateway,
    own,
    /** The names of the tools that a gateway lists, joined. */
    served,
    submit,
    decide,
    approveAhead: async (...given) => decide(await submit(...given), 'approve'),
    statusOf: async ({ id }) => (await ledger.api('GET', `${path}/releases/${id}`)).status,
    deploy: async (definitions, client?) => {
      Object.assign(fixture, definitions);
      await ledger.refresh(slug);
      return served(client);
    },
  };
}

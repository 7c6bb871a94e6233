import t from 'tap';
import { detect } from '../../../application/oauth/detect.js';
import { createAuthorizationServers } from '../../../infrastructure/oauth/authorization-servers.js';
import { OutboundError } from '../../../application/ports/outbound.js';

/** Services whose network is two functions, so that no address here is ever connected to. */
function servicesWith(fetch) {
  const limits = [];
  const tryInitialize = async ({ timeoutMs }) => {
    limits.push(timeoutMs);
    return { ok: false, httpStatus: 401, failure: { code: 'credentials_refused' } };
  };
  const noting = (url, { timeoutMs }) => (limits.push(timeoutMs), fetch(url));
  const authorizationServers = createAuthorizationServers(
    noting,
    undefined,
    'https://ledger.example.com',
  );
  const addressPolicy = () => ({ networks: [], allowLoopback: false });
  return {
    limits,
    addressPolicy,
    upstream: { tryInitialize },
    connections: { authorizationServers },
  };
}

t.test('a forbidden address is a result, and nothing is sent', async (t) => {
  const services = servicesWith(undefined);
  const found = await detect(services, 'https://10.0.0.1/mcp');
  t.match(found, { result: 'address_not_allowed', problem: { message: /internal/ } });
  t.strictSame([found.requests, services.limits], [[], []]);
});

t.test('so is an authorization server that the guard refuses; each request gets 5 s', async (t) => {
  const url = 'https://tools.example.com/mcp';
  const services = servicesWith(async (asked) => {
    if (asked.startsWith('https://id.'))
      throw new OutboundError('address_not_allowed', 'Internal.');
    return Response.json({ resource: url, authorization_servers: ['https://id.example.com'] });
  });
  t.match(await detect(services, url), {
    result: 'address_not_allowed',
    problem: { message: /id\.example\.com.*Internal/ },
  });
  t.strictSame(services.limits, [5000, 5000, 5000, 5000]);
});

import t from 'tap';
import { endpointProblem, resolvedProblem } from '../../../domain/address/address-guard.js';
import { urlProblem, webhookUrlProblem } from '../../../domain/address/server-url.js';

const listing = (...loopbackPorts) => ({ networks: [], allowLoopback: false, loopbackPorts });
const policy = listing(9001);

t.test('a server may be on a listed port, under the usual names of loopback', async (t) => {
  const hosts = ['127.0.0.1', '2130706433', '[::ffff:127.0.0.1]', '[::1]', 'localhost'];
  for (const host of hosts) {
    t.equal(urlProblem(`http://${host}:9001/mcp`, policy), undefined, host);
    t.match(urlProblem(`http://${host}:9002/mcp`, policy)?.message, /ALLOW_LOOPBACK_PORTS/, host);
  }
  const localhost = new URL('http://localhost:9001');
  t.equal(resolvedProblem(localhost, ['::1', '127.0.0.1'], policy, 'server'), undefined);
  t.ok(resolvedProblem(localhost, ['127.0.0.1', '10.0.0.1'], policy, 'server'));
});

t.test('a URL with no port has that of its scheme', async (t) => {
  t.equal(urlProblem('http://127.0.0.1/mcp', listing(80)), undefined);
  t.equal(urlProblem('https://127.0.0.1/mcp', listing(443)), undefined);
  t.ok(urlProblem('https://127.0.0.1/mcp', listing(80)));
  t.ok(urlProblem('http://127.0.0.1/mcp', policy));
});

t.test('a listed port opens no other host', async (t) => {
  const near = ['127.0.0.2', 'a.localhost', '0.0.0.0', '[::]', '[64:ff9b::7f00:1]'];
  for (const host of [...near, '10.0.0.1', '169.254.169.254', 'tools.example']) {
    t.equal(urlProblem(`http://${host}:9001/mcp`, policy)?.code, 'address_not_allowed', host);
  }
  const named = new URL('https://tools.example:9001');
  t.match(resolvedProblem(named, ['127.0.0.1'], policy, 'server'), /never allowed/);
});

t.test('webhooks and OAuth endpoints get nothing from a listed port', async (t) => {
  t.equal(webhookUrlProblem('http://127.0.0.1:9001/a?b', policy)?.code, 'address_not_allowed');
  t.match(endpointProblem(new URL('http://localhost:9001/token'), policy), /never allowed/);
});

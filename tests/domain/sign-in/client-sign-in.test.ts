import { hash } from 'node:crypto';
import fc from 'fast-check';
import t from 'tap';
import { provenConsent } from '../../../domain/client-sign-in/authorization.js';
import { requireDocumentAddress } from '../../../domain/client-sign-in/client.js';
import { optional } from '../../../domain/client-sign-in/oauth-error.js';
import { destinationOf, isRegistered } from '../../../domain/client-sign-in/redirect-uri.js';
import { newChain, REPEAT_MS, rotate } from '../../../domain/client-sign-in/rotation.js';

t.test('a code goes only to https, to loopback or to an app', async (t) => {
  for (const [uri, type] of Object.entries({
    'https://client.example.com/cb?a=1': 'site',
    'http://localhost:3000/cb': 'loopback',
    'http://[::1]/cb': 'loopback',
    'cursor://anysphere.cursor-mcp/oauth/callback': 'app',
    'com.example.app:/cb': 'app',
    'http://client.example.com/cb': undefined,
    'http://localhost.example.com/cb': undefined,
    'http://localhost:80@example.com/cb': undefined,
    'https://good.example.com@other.example.com/': undefined,
    'https://good.example.com\\@other.example.com/': undefined,
    'https://client.example.com/cb#': undefined,
    'https://client.example.com/\r\nx': undefined,
    'https:/path-on-this-site': undefined,
    'JavaScript:void(0)': undefined,
    'data:text/html,x': undefined,
    '/relative': undefined,
  })) {
    t.equal(destinationOf(uri)?.type, type, uri);
  }
});

t.test('only the port of a loopback address may differ from what was registered', async (t) => {
  const registered = ['http://127.0.0.1:1/cb', 'https://client.example.com/cb'];
  t.ok(isRegistered(registered, 'http://127.0.0.1:50000/cb'));
  for (const uri of [
    'http://localhost:1/cb',
    'http://127.0.0.1:1/cb/',
    'https://client.example.com:8443/cb',
    'https://client.example.com/cb?more',
  ]) {
    t.notOk(isRegistered(registered, uri), uri);
  }
});

t.test("a document's address is https, with a path, in normal form", async (t) => {
  requireDocumentAddress('https://client.example.com/c.json', false);
  for (const id of [
    'http://client.example.com/c.json',
    'https://client.example.com/',
    'https://client.example.com/a/../c.json',
    'https://user@client.example.com/c.json',
    'https://client.example.com/c.json#',
  ]) {
    t.throws(() => requireDocumentAddress(id, false), { code: 'invalid_client' }, id);
  }
});

t.test('a code expires, and no parameter may be repeated', async (t) => {
  const code_verifier = 'v'.repeat(43);
  const challenge = hash('sha256', code_verifier, 'base64url');
  const consent = { clientId: 'c', challenge, expiresAt: 10 };
  const form = new URLSearchParams({ code_verifier });
  t.equal(provenConsent(consent, 'c', form, 9), consent);
  t.throws(() => provenConsent(consent, 'c', form, 10), { code: 'invalid_grant' });
  t.throws(() => optional(new URLSearchParams('a=1&a=1'), 'a'), { code: 'invalid_request' });
});

t.test('any token gives the newest one just after its use, and nothing later', async (t) => {
  const attempt = fc.record({ back: fc.nat(3), wait: fc.nat(REPEAT_MS) });
  const property = fc.property(fc.array(attempt, { maxLength: 20, size: 'max' }), (attempts) => {
    const issued = [{ token: 'first', usedAt: Infinity }];
    let [chain, now] = [newChain('first'), 0];
    for (const { back, wait } of attempts) {
      now += wait;
      const held = issued.at(-1 - Math.min(back, issued.length - 1));
      const next = rotate(chain, held.token, `salt ${issued.length}`, now);
      if (held === issued.at(-1)) {
        if (issued.some(({ token }) => token === next.token)) return false;
        held.usedAt = now;
        issued.push({ token: next.token, usedAt: Infinity });
      }
      const expected = now - held.usedAt < REPEAT_MS ? issued.at(-1).token : undefined;
      if (next?.token !== expected) return false;
      chain = next?.chain ?? chain;
    }
    return true;
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }));
});

t.test('a clock that is set back does not let a used token in again', async (t) => {
  const { chain } = rotate(newChain('first'), 'first', 'salt', 7_200_000);
  t.equal(rotate(chain, 'first', 'salt', 0), undefined);
});

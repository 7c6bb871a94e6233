// What a gateway spends on recognising its caller: by key, and by an MCP client's access token.
import { randomBytes } from 'node:crypto';
import { newSecret } from '../../application/access/credentials.js';
import { createAccessTokens } from '../../application/client-sign-in/access-tokens.js';
import { credentialFor, presentedAs } from '../../application/gateway/admission.js';
import { NO_ACCESS } from '../../domain/access/access-states.js';
import { credentialDigest } from '../../domain/access/credential.js';
import { createCipher } from '../../infrastructure/secrets/cipher.js';
import { atMost, median, timed } from './report.js';

const CALLERS = 10_000;
const ROUNDS = 41;

const tokens = createAccessTokens(createCipher(randomBytes(32)));
const gateway = { id: 'gateway', slug: 'main' };
const access = {
  ...NO_ACCESS,
  people: NO_ACCESS.people.with([['person', { id: 'person', name: 'Person', erased: false }]]),
  gateways: NO_ACCESS.gateways.with([['main', { ...gateway, grants: [] }]]),
};

function issued(kind) {
  const secret = newSecret(kind);
  const holder = { type: 'user', id: 'person' };
  const [id, expiresAt] = [credentialDigest(secret), '2999-01-01T00:00:00.000Z'];
  const credential = { id, kind, holder, scope: { gateway }, expiresAt };
  access.credentials = access.credentials.with([[id, credential]]);
  return Buffer.from(kind === 'key' ? secret : tokens.issue(secret, Date.now() + 3_600_000));
}

/** Microseconds a caller. Each request brings a new string, whose hash no map has seen. */
async function round(headers) {
  const secrets = headers.map(String);
  const ms = await timed(() => {
    for (const secret of secrets) {
      const presented = presentedAs(tokens, secret);
      if (!credentialFor(access, presented, 'main', 0, false)) throw new Error('Refused');
    }
  });
  return (ms * 1000) / CALLERS;
}

const [keys, granted] = ['key', 'client_grant'].map((kind) =>
  Array.from({ length: CALLERS }, () => issued(kind)),
);
console.log(`A token's first use: ${(await round(granted)).toFixed(1)} µs`);
const [byKey, byToken] = [[], []];
for (let done = 0; done < ROUNDS; done++) {
  byKey.push(await round(keys));
  byToken.push(await round(granted));
}
console.log(`A key: ${median(byKey).toFixed(2)} µs. A token: ${median(byToken).toFixed(2)} µs`);
atMost("A token's cost, as a share of a key's", median(byToken) / median(byKey), 1);

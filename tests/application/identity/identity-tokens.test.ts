import { randomBytes } from 'node:crypto';
import { calculateJwkThumbprint, decodeProtectedHeader } from 'jose';
import t from 'tap';
import { createIdentityTokens } from '../../../application/identity/identity-tokens.js';
import { createCipher } from '../../../infrastructure/secrets/cipher.js';
import { memoryIdentityKeys } from '../../support/gateway-rig.js';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const [oldKey, newKey] = [randomBytes(32), randomBytes(32)];
const identity = { principal: { type: 'user', id: 'a', name: 'A', teams: [] }, kind: 'tool' };

function installation() {
  const [keys, clock, log] = [memoryIdentityKeys(), { now: Date.UTC(2030, 0) }, { warn() {} }];
  const replica = (cipher = createCipher(oldKey)) =>
    createIdentityTokens({ keys, cipher, issuer: 'https://a.example', log, now: () => clock.now });
  return { keys, clock, replica };
}
const signer = (tokens) => decodeProtectedHeader(tokens.sign(identity)).kid;
const published = (tokens) => tokens.jwks().keys.map(({ kid }) => kid);

t.test('keys rotate every 30 days, each published a day before and after its use', async (t) => {
  const { keys, clock, replica } = installation();
  const [rotating, reading] = [replica(), replica()];
  const [used, shown] = [new Map(), new Map()];
  const note = (spans, kid) => spans.set(kid, [spans.get(kid)?.[0] ?? clock.now, clock.now]);
  for (let hour = 0; hour < 95 * 24; hour++, clock.now += HOUR) {
    await rotating.rotate();
    await reading.reload();
    note(used, signer(reading));
    for (const kid of published(reading)) note(shown, kid);
  }
  t.equal(used.size, 4);
  for (const kid of [...used.keys()].slice(1, 3)) {
    const [[first, last], [from, to]] = [used.get(kid), shown.get(kid)];
    t.equal(last - first + HOUR, 30 * DAY);
    t.ok(first - from >= DAY && to - last >= DAY && to - last < 2 * DAY);
  }
  t.equal(keys.rows.size, 1);
});

t.test(
  'after a long stop the old key signs until the new one has been known for a day',
  async (t) => {
    const { clock, replica } = installation();
    const tokens = replica();
    await tokens.rotate();
    const first = signer(tokens);
    clock.now += 400 * DAY;
    await tokens.rotate();
    t.same([signer(tokens), published(tokens).length], [first, 2]);
  },
);

t.test('a next key that cannot be decrypted leaves no time without a signer', async (t) => {
  const { clock, replica } = installation();
  await replica().rotate();
  clock.now += 29 * DAY;
  await replica().rotate();
  const tokens = replica(createCipher(newKey));
  for (let step = 0; step < 4 * 48; step++) {
    await tokens.rotate();
    clock.now += HOUR / 2;
    if (tokens.sign(identity) === undefined) t.fail(`no signer at step ${step}`);
  }
  t.ok(published(tokens).includes(signer(tokens)));
});

t.test('a published key has no private part, and is named by its thumbprint', async (t) => {
  const { keys, replica } = installation();
  const tokens = replica();
  await tokens.rotate();
  const [jwk] = tokens.jwks().keys;
  t.same(Object.keys(jwk).sort(), ['alg', 'crv', 'kid', 'kty', 'use', 'x', 'y']);
  t.equal(jwk.kid, await calculateJwkThumbprint(jwk));
  t.notMatch(JSON.stringify([...keys.rows.values()]), 'PRIVATE KEY');
});

t.test(
  'the signing key survives a change of encryption key, and is replaced if that is lost',
  async (t) => {
    const { clock, replica } = installation();
    const before = replica();
    await before.rotate();
    const after = replica(createCipher(newKey, oldKey));
    await after.rotate();
    t.equal(signer(after), signer(before));

    clock.now += HOUR;
    const lost = replica(createCipher(randomBytes(32)));
    await lost.reload();
    t.equal(lost.sign(identity), undefined);
    await lost.rotate();
    t.same(published(lost), [signer(before), signer(lost)]);
  },
);

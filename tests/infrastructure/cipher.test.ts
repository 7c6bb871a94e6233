import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import t from 'tap';
import { createCipher } from '../../infrastructure/secrets/cipher.js';

const [oldKey, newKey] = [randomBytes(32), randomBytes(32)];
const cipher = createCipher(oldKey);

t.test('a value opens for its owner and for no other', async (t) => {
  const opens = (owner, value) => {
    const sealed = cipher.seal(owner, value);
    return cipher.open(owner, sealed) === value && cipher.open(`${owner}2`, sealed) === undefined;
  };
  const property = fc.property(fc.string(), fc.string({ unit: 'grapheme' }), opens);
  t.notOk(fc.check(property, { seed: 3 }).failed);
});

t.test('a value that was altered or cut does not open', async (t) => {
  const sealed = cipher.seal('owner', 'secret');
  for (let at = 0; at < sealed.length - 1; at++) {
    const altered = sealed.slice(0, at) + (sealed[at] === 'A' ? 'B' : 'A') + sealed.slice(at + 1);
    t.strictSame(
      [altered, sealed.slice(0, at)].map((text) => cipher.open('owner', text)),
      [undefined, undefined],
    );
  }
});

t.test('the previous key opens, and only the current one seals', async (t) => {
  const rotating = createCipher(newKey, oldKey);
  t.equal(rotating.open('owner', cipher.seal('owner', 'secret')), 'secret');
  t.equal(cipher.open('owner', rotating.seal('owner', 'secret')), undefined);
});

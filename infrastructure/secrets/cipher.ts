import { createCipheriv, createDecipheriv, hash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Cipher } from '../../application/ports/secrets.js';

const FORMAT = 'v1';
export const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Names a key without giving it away. */
export const keyId = (key: Buffer) => hash('sha256', key, 'base64url').slice(0, 8);

export const keyIdOf = (sealed: string) => sealed.split('.')[1] ?? '';

/** What every value sealed with `key` begins with. */
export const sealedPrefix = (key: Buffer) => `${FORMAT}.${keyId(key)}.`;

/** AES-256-GCM, with the owner as associated data: `v1.<key id>.<nonce>.<ciphertext and tag>`. */
export function createCipher(current: Buffer, previous?: Buffer): Cipher {
  const keys = previous ? [current, previous] : [current];
  return {
    seal(owner, value) {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv('aes-256-gcm', current, nonce).setAAD(Buffer.from(owner));
      const body = Buffer.concat([cipher.update(value), cipher.final(), cipher.getAuthTag()]);
      return `${sealedPrefix(current)}${nonce.toString('base64url')}.${body.toString('base64url')}`;
    },
    open(owner, sealed) {
      const key = keys.find((each) => sealed.startsWith(sealedPrefix(each)));
      const [, , nonce, body] = sealed.split('.').map((part) => Buffer.from(part, 'base64url'));
      if (!key || !nonce || !body) return undefined;
      try {
        const decipher = createDecipheriv('aes-256-gcm', key, nonce, { authTagLength: TAG_BYTES });
        decipher.setAAD(Buffer.from(owner)).setAuthTag(body.subarray(-TAG_BYTES));
        const text = decipher.update(body.subarray(0, -TAG_BYTES));
        return Buffer.concat([text, decipher.final()]).toString();
      } catch {
        return undefined;
      }
    },
  };
}

const digestOf = (text: string) => hash('sha256', text, 'buffer');

/** Compares two secrets in a time that tells nothing of either. */
export const isSameSecret = (given: string, expected: string) =>
  timingSafeEqual(digestOf(given), digestOf(expected));

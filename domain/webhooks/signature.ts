import { createHmac } from 'node:crypto';

const PREFIX = 'whsec_';

export const SECRET_BYTES = 32;

export const signingSecretOf = (random: Buffer) => PREFIX + random.toString('base64');

/** The headers of Standard Webhooks, with one signature for each of `secrets`. */
export function signedHeaders(secrets: readonly string[], id: string, nowMs: number, body: string) {
  const timestamp = String(Math.floor(nowMs / 1000));
  const signatures = secrets.map((secret) => {
    const key = Buffer.from(secret.slice(PREFIX.length), 'base64');
    return `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`;
  });
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': signatures.join(' '),
  };
}

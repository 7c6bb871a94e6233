import { randomBytes, randomUUID } from 'node:crypto';
import { SECRET_BYTES, signingSecretOf } from '../../domain/webhooks/signature.js';
import type { Webhook } from '../../domain/webhooks/webhook.js';
import type { Secrets } from '../ports/secrets.js';
import { withSecret } from '../with-secret.js';

/** The secret part of a webhook. For Slack and its like, to know the URL is to be able to post. */
export interface Endpoint {
  readonly url: string;
  readonly secret: string;
  /** The secret before the last rotation, which signs too until a time in milliseconds. */
  readonly previous?: { readonly secret: string; readonly until: number } | undefined;
}

type Owner = Pick<Webhook, 'id' | 'secretId'>;

const ownerOf = (id: string) => `webhook:${id}`;

export const newSigningSecret = () => signingSecretOf(randomBytes(SECRET_BYTES));

/** Stores `endpoint` under a new `secretId`, for the event that `write` records. */
export function withEndpoint<Result>(
  secrets: Secrets,
  webhookId: string,
  endpoint: Endpoint,
  write: (secretId: string) => Promise<Result>,
) {
  const secretId = randomUUID();
  return withSecret(secrets, ownerOf(webhookId), secretId, JSON.stringify(endpoint), () =>
    write(secretId),
  );
}

/** Gives `undefined` if the endpoint cannot be decrypted. */
export async function endpointOf(secrets: Secrets, { id, secretId }: Owner) {
  const text = await secrets.reveal(ownerOf(id), secretId);
  return text === undefined ? undefined : (JSON.parse(text) as Endpoint);
}

export const eraseEndpoint = (secrets: Secrets, { id, secretId }: Owner) =>
  secrets.erase(ownerOf(id), secretId);

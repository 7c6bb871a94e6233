import { randomUUID } from 'node:crypto';
import { TEST_MESSAGE, testBody } from '../../domain/webhooks/bodies.js';
import { retryWaitSeconds, type Attempt } from '../../domain/webhooks/delivery.js';
import { signedHeaders } from '../../domain/webhooks/signature.js';
import type { Webhook } from '../../domain/webhooks/webhook.js';
import { OutboundError, type GuardedFetch } from '../ports/outbound.js';
import type { Secrets } from '../ports/secrets.js';
import type { Claimed, Message, WebhookDeliveries } from '../ports/webhook-deliveries.js';
import { endpointOf } from './endpoint.js';

export const SEND_TIMEOUT_MS = 10_000;

export interface Sender {
  readonly secrets: Secrets;
  readonly fetch: GuardedFetch;
  readonly deliveries: WebhookDeliveries;
}

/** The answer's body is never kept: it could repeat the URL, or be an internal service's page. */
function outcomeOf({ ok, status, headers }: Response): Attempt {
  if (ok) return { httpStatus: status };
  const redirect = status >= 300 && status < 400 ? ' Redirects are not followed.' : '';
  return {
    httpStatus: status,
    error: `The receiver answered with HTTP ${status}.${redirect}`,
    retryAfterSeconds: Math.ceil(Number(headers.get('retry-after'))) || undefined,
  };
}

async function attempt(
  { secrets, fetch }: Sender,
  webhook: Webhook,
  { id, body }: Message,
): Promise<Attempt> {
  const endpoint = await endpointOf(secrets, webhook);
  if (endpoint === undefined) return { error: "The webhook's URL and secret can't be decrypted." };
  const { url, secret, previous } = endpoint;
  const now = Date.now();
  const signers = previous && now < previous.until ? [secret, previous.secret] : [secret];
  const headers = { 'content-type': 'application/json', ...signedHeaders(signers, id, now, body) };
  try {
    return outcomeOf(
      await fetch(url, { method: 'POST', headers, body, timeoutMs: SEND_TIMEOUT_MS }),
    );
  } catch (error) {
    if (error instanceof OutboundError) return { error: error.message };
    throw error;
  }
}

/** Makes one attempt, and records how it went and when the next is due. */
export async function send(sender: Sender, webhook: Webhook, message: Claimed): Promise<Attempt> {
  const outcome = await attempt(sender, webhook, message);
  const wait = retryWaitSeconds(message.type, message.attempts, outcome);
  await sender.deliveries.record(message, outcome, wait);
  return outcome;
}

export async function sendTest(sender: Sender, webhook: Webhook) {
  const body = testBody(webhook.format, new Date().toISOString());
  const message = { webhookId: webhook.id, id: `test_${randomUUID()}`, type: TEST_MESSAGE, body };
  return sender.deliveries.recordSent(message, await attempt(sender, webhook, message));
}

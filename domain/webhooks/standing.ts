import { conflict, Refusal } from '../refusal.js';
import { TEST_MESSAGE } from './bodies.js';
import type { DELIVERY_STATUSES } from './delivery.js';
import { eventTypesOf, type Webhook } from './webhook.js';

interface Sent {
  readonly type: string;
  readonly status: (typeof DELIVERY_STATUSES)[number];
}

const nothingToSend = (message: string) => new Refusal('not_found', 'not_found', message);

/** Why a delivery would not be sent, however due it were. Without a reason it can be retried. */
export function whyUnsendable(webhook: Webhook, { type, status }: Sent): Refusal | undefined {
  if (status === 'delivered') return nothingToSend('It has been delivered.');
  if (type === TEST_MESSAGE) return nothingToSend('A test is sent once. Send another.');
  if (!webhook.enabled) {
    return conflict('webhook_disabled', 'Nothing is sent while the webhook is disabled.');
  }
  if (eventTypesOf(webhook).some((taken) => taken === type)) return undefined;
  return conflict('event_not_taken', `It is not sent while the webhook does not take ${type}.`);
}

export const WEBHOOK_STATES = ['disabled', 'failing', 'behind', 'working', 'unused'] as const;

/** How a webhook stands, by its counts of undelivered messages and the one `last` attempted. */
export function stateOf(
  { enabled }: Pick<Webhook, 'enabled'>,
  { pending, failed, last }: { pending: number; failed: number; last?: Sent | undefined },
): (typeof WEBHOOK_STATES)[number] {
  if (!enabled) return 'disabled';
  if (last && last.status !== 'delivered') return 'failing';
  if (pending + failed > 0) return 'behind';
  return last ? 'working' : 'unused';
}

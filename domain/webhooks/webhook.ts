import { differing, previous } from '../changes.js';
import type { Aggregate, AuditNote, EventOf } from '../events.js';
import { conflict, invalid, notFound } from '../refusal.js';

export const NOTICE_TYPES = [
  'change.waiting',
  'review.requested',
  'server.failing',
  'server.recovered',
] as const;

export const AUDIT_ENTRIES = 'audit.entries';
export const WEBHOOK_EVENTS = [...NOTICE_TYPES, AUDIT_ENTRIES] as const;
export type WebhookEventType = (typeof WEBHOOK_EVENTS)[number];

export const WEBHOOK_FORMATS = ['standard', 'slack'] as const;
export type WebhookFormat = (typeof WEBHOOK_FORMATS)[number];

export const WEBHOOK_LIMITS = { name: 100, perOwner: 20 } as const;

export interface WebhookSettings {
  readonly name: string;
  readonly format: WebhookFormat;
  readonly enabled: boolean;
  /** Each type that it takes, with the time from which it does. */
  readonly events: Readonly<Partial<Record<WebhookEventType, string>>>;
  /** Names its URL and signing secret, which are kept encrypted outside the log. */
  readonly secretId: string;
}

export interface Webhook extends WebhookSettings {
  readonly id: string;
  /** Absent on a platform webhook, which hears of every team. */
  readonly team?: string | undefined;
  readonly createdAt: string;
}

export type WebhookEvent = EventOf<{
  WebhookCreated: Webhook;
  WebhookChanged: Partial<WebhookSettings>;
  WebhookDeleted: Record<string, never>;
}>;

export interface WantedSettings extends Partial<Omit<WebhookSettings, 'events'>> {
  readonly events?: readonly WebhookEventType[] | undefined;
}

export const eventTypesOf = ({ events }: Webhook) => WEBHOOK_EVENTS.filter((type) => events[type]);

function checked(webhook: Webhook) {
  if (webhook.events[AUDIT_ENTRIES] && (webhook.team !== undefined || webhook.format === 'slack')) {
    throw invalid('events', `${AUDIT_ENTRIES} needs a platform webhook in the standard format`);
  }
  return webhook;
}

export function createWebhook(
  wanted: Omit<Webhook, 'events'> & { readonly events: readonly WebhookEventType[] },
): WebhookEvent[] {
  const events = Object.fromEntries(wanted.events.map((type) => [type, wanted.createdAt]));
  return [{ type: 'WebhookCreated', data: checked({ ...wanted, events }) }];
}

/** `seen` is the webhook from whose secrets any new `secretId` was made. */
export function changeWebhook(
  webhook: Webhook | undefined,
  seen: Webhook,
  wanted: WantedSettings,
  now: string,
): WebhookEvent[] {
  if (webhook === undefined) throw notFound('webhook');
  if (wanted.secretId !== undefined && webhook.secretId !== seen.secretId) {
    throw conflict(
      'busy',
      "Somebody else has just changed this webhook's URL or secret. Try again.",
    );
  }
  // What happened while it was off, or before it took a type, is not news.
  const resumes = wanted.enabled === true && !webhook.enabled;
  const since = (type: WebhookEventType) => (resumes ? now : (webhook.events[type] ?? now));
  const types = wanted.events ?? eventTypesOf(webhook);
  const events = Object.fromEntries(types.map((type) => [type, since(type)]));
  const data = differing<WebhookSettings>(webhook, { ...wanted, events });
  checked({ ...webhook, ...data });
  return Object.keys(data).length > 0 ? [{ type: 'WebhookChanged', data }] : [];
}

export const deleteWebhook = (webhook: Webhook | undefined): WebhookEvent[] =>
  webhook ? [{ type: 'WebhookDeleted', data: {} }] : [];

function evolve(webhook: Webhook | undefined, { type, data }: WebhookEvent) {
  if (type === 'WebhookCreated') return data;
  return type === 'WebhookChanged' && webhook ? { ...webhook, ...data } : undefined;
}

function audit({ type, data }: WebhookEvent, webhook: Webhook | undefined): AuditNote | undefined {
  const note = (action: string, { id, team }: Webhook, before?: unknown) => ({
    action,
    target: { type: 'webhook', id },
    team,
    before,
  });
  if (type === 'WebhookCreated') return note('webhook.create', data);
  if (webhook === undefined) return undefined;
  return type === 'WebhookChanged'
    ? note('webhook.update', webhook, previous(webhook, data))
    : note('webhook.delete', webhook, webhook);
}

/** `webhook-<id>` */
export const webhooks: Aggregate<Webhook | undefined, WebhookEvent> = {
  category: 'webhook',
  initial: undefined,
  fold: (webhook, events) => events.reduce(evolve, webhook),
  audit,
};

import { randomUUID } from 'node:crypto';
import { conflict, invalid, notFound } from '../../domain/refusal.js';
import { DAY_MS } from '../../domain/time.js';
import { webhookUrlProblem } from '../../domain/webhooks/webhook-url.js';
import type { WebhookEventType } from '../../domain/webhooks/event-types.js';
import {
  changeWebhook,
  createWebhook,
  deleteWebhook,
  WEBHOOK_LIMITS,
  webhooks,
  type WantedSettings,
  type Webhook,
  type WebhookEvent,
} from '../../domain/webhooks/webhook.js';
import type { Command } from '../command.js';
import type { WebhookDeliveries } from '../ports/webhook-deliveries.js';
import type { Services } from '../services.js';
import {
  endpointOf,
  eraseEndpoint,
  newSigningSecret,
  withEndpoint,
  type Endpoint,
} from './endpoint.js';

const ROTATION_OVERLAP_MS = DAY_MS;

export interface NewWebhook extends Pick<Webhook, 'name' | 'format' | 'enabled' | 'team'> {
  readonly url: string;
  readonly events: readonly WebhookEventType[];
}

function requireAllowed({ addressPolicy }: Services, url: string) {
  const problem = webhookUrlProblem(url, addressPolicy());
  if (problem) throw invalid('url', problem.message, problem.code);
}

/** Stores `endpoint` before the event that names it, and erases the one that no event names now. */
async function decide(
  { commands, secrets }: Services,
  command: Command,
  id: string,
  endpoint: Endpoint,
  decision: (webhook: Webhook | undefined, secretId: string) => WebhookEvent[],
): Promise<Webhook> {
  const { state, before } = await withEndpoint(secrets, id, endpoint, (secretId) =>
    commands.execute(command, webhooks, id, (webhook) => decision(webhook, secretId)),
  );
  if (before) await eraseEndpoint(secrets, before);
  return existing(state);
}

function existing(webhook: Webhook | undefined) {
  if (webhook === undefined) throw notFound('webhook');
  return webhook;
}

/** `others` are the webhooks that there already are. */
export async function addWebhook(
  services: Services,
  command: Command,
  { url, ...wanted }: NewWebhook,
  others: readonly Webhook[],
) {
  requireAllowed(services, url);
  if (others.filter(({ team }) => team === wanted.team).length >= WEBHOOK_LIMITS.perOwner) {
    throw conflict(
      'limit_reached',
      `There are ${WEBHOOK_LIMITS.perOwner} webhooks already. Delete one first.`,
    );
  }
  const [id, secret, createdAt] = [randomUUID(), newSigningSecret(), new Date().toISOString()];
  const webhook = await decide(services, command, id, { url, secret }, (_, secretId) =>
    createWebhook({ ...wanted, id, secretId, createdAt }),
  );
  return { webhook, secret };
}

async function requireEndpoint({ secrets }: Services, webhook: Webhook) {
  const endpoint = await endpointOf(secrets, webhook);
  if (endpoint) return endpoint;
  const message = "The webhook's URL and secret can't be decrypted. Delete it and create it again.";
  throw conflict('settings_problem', message);
}

export async function editWebhook(
  services: Services,
  command: Command,
  seen: Webhook,
  { url, ...wanted }: Omit<WantedSettings, 'secretId'> & { url?: string | undefined },
): Promise<Webhook> {
  const change = (webhook: Webhook | undefined, secretId?: string) =>
    changeWebhook(webhook, seen, { ...wanted, secretId }, new Date().toISOString());
  if (url === undefined) {
    return existing((await services.commands.execute(command, webhooks, seen.id, change)).state);
  }
  requireAllowed(services, url);
  const endpoint = { ...(await requireEndpoint(services, seen)), url };
  return decide(services, command, seen.id, endpoint, change);
}

/** The old secret signs beside the new one for a day, so a receiver can change over without a gap. */
export async function rotateSecret(services: Services, command: Command, seen: Webhook) {
  const { url, secret: old } = await requireEndpoint(services, seen);
  const secret = newSigningSecret();
  const previous = { secret: old, until: Date.now() + ROTATION_OVERLAP_MS };
  const webhook = await decide(
    services,
    command,
    seen.id,
    { url, secret, previous },
    (now, secretId) => changeWebhook(now, seen, { secretId }, new Date().toISOString()),
  );
  return { webhook, secret };
}

export async function removeWebhook(
  { commands, secrets }: Services,
  deliveries: WebhookDeliveries,
  command: Command,
  id: string,
) {
  const { before } = await commands.execute(command, webhooks, id, deleteWebhook);
  if (before) await eraseEndpoint(secrets, before);
  await deliveries.erase(id);
}

import { z } from 'zod';
import { DELIVERY_STATUSES } from '../../../domain/webhooks/delivery.js';
import { NOTICE_TYPES, WEBHOOK_EVENTS } from '../../../domain/webhooks/event-types.js';
import { WEBHOOK_FORMATS, WEBHOOK_LIMITS } from '../../../domain/webhooks/webhook.js';
import { component, label, time } from '../fields.js';

const format = z.enum(WEBHOOK_FORMATS);
const events = z.array(z.enum(WEBHOOK_EVENTS));

const settings = z.strictObject({
  name: label(WEBHOOK_LIMITS.name),
  url: z.string().trim().describe('Kept encrypted. Only its host is shown again.'),
  format,
  events: events.min(1),
  enabled: z.boolean(),
});

export const editInput = settings.partial();

export const creationInput = settings.extend({
  format: format.default('standard'),
  events: settings.shape.events.default([...NOTICE_TYPES]),
  enabled: z.boolean().default(true),
});

export const deliverySchema = component('WebhookDelivery', {
  id: z.string().describe('Sent as `webhook-id`.'),
  type: z.string(),
  status: z.enum(DELIVERY_STATUSES),
  attempts: z.number(),
  createdAt: time,
  lastAttemptAt: time.nullable(),
  nextAttemptAt: time.nullable(),
  httpStatus: z.number().nullable(),
  error: z.string().nullable(),
});

export const webhookSchema = component('Webhook', {
  id: z.string(),
  name: z.string(),
  team: z.string().optional().describe('Absent on a platform webhook.'),
  host: z.string().nullable().describe('Null if the URL cannot be decrypted.'),
  format,
  events,
  enabled: z.boolean(),
  createdAt: time,
  pending: z.number().describe('Deliveries that are still being tried.'),
  failed: z.number().describe('Deliveries that were given up.'),
  lastDelivery: deliverySchema.optional().describe('The one last attempted.'),
  auditEntriesDelivered: z.number().optional(),
});

export const withSecretSchema = webhookSchema.extend({
  secret: z.string().describe('Signs its deliveries. It is shown only here.'),
});

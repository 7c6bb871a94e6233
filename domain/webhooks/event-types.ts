// The console runs this file, so it stays apart from the schemas, which need zod.
export const NOTICE_TYPES = [
  'change.waiting',
  'review.requested',
  'server.failing',
  'server.recovered',
] as const;

export const AUDIT_ENTRIES = 'audit.entries';
export const WEBHOOK_EVENTS = [...NOTICE_TYPES, AUDIT_ENTRIES] as const;
export type WebhookEventType = (typeof WEBHOOK_EVENTS)[number];

import type { ISql } from 'postgres';
import { streamOf } from '../../domain/events.js';
import { webhooks, type Webhook } from '../../domain/webhooks/webhook.js';
import { parseState } from '../rows.js';

export async function allWebhooks(sql: ISql): Promise<Webhook[]> {
  const rows = await sql<{ state: string }[]>`
    select state from webhook_states where state is not null order by stream`;
  return rows.map(parseState<Webhook>);
}

export async function findWebhook(sql: ISql, id: string): Promise<Webhook | undefined> {
  const [row] = await sql<{ state: string }[]>`
    select state from webhook_states where stream = ${streamOf(webhooks, id)} and state is not null`;
  return row && parseState<Webhook>(row);
}

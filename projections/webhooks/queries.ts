import type { ISql } from 'postgres';
import { streamOf, type Position } from '../../domain/events.js';
import type { Notice } from '../../domain/webhooks/notices.js';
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

/** The notices after a place in the log and from a time on, in the log's order. */
export async function noticesAfter(sql: ISql, after: Position, from: string, limit: number) {
  const rows = await sql<{ position: Position; state: string }[]>`
    select position, state from notices
    where position > ${after} and at >= ${from}::text::timestamptz order by position limit ${limit}`;
  return rows.map((row) => ({ position: row.position, notice: parseState<Notice>(row) }));
}

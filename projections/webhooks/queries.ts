import type { ISql } from 'postgres';
import type { Webhook } from '../../domain/webhooks/webhook.js';
import { parseState } from '../rows.js';

export async function allWebhooks(sql: ISql): Promise<Webhook[]> {
  const rows = await sql<{ state: string }[]>`
    select state from webhook_states where state is not null order by stream`;
  return rows.map(parseState<Webhook>);
}

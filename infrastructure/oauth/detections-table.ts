import type { Sql } from 'postgres';
import type { CountDetection } from '../../application/ports/connections.js';

export const createDetectionCounter =
  (sql: Sql): CountDetection =>
  async (person) => {
    const [row] = await sql<[{ count: number; secondsLeft: number }]>`
      insert into detections as d values (${person}, 1, now() + interval '1 minute')
      on conflict (person) do update set
        count = case when d.minute_ends_at > now() then d.count + 1 else 1 end,
        minute_ends_at =
          case when d.minute_ends_at > now() then d.minute_ends_at else excluded.minute_ends_at end
      returning count, ceil(extract(epoch from minute_ends_at - now()))::int as "secondsLeft"`;
    return row;
  };

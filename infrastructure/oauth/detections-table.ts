import type { Sql } from 'postgres';
import type { CountDetection } from '../../application/ports/connections.js';
import { MINUTE_MS } from '../../domain/time.js';
import { hasPassed } from '../database/driver.js';

export const createDetectionCounter =
  (sql: Sql): CountDetection =>
  async (person) => {
    const isOver = () => hasPassed(sql, 'd.minute_ends_at', MINUTE_MS);
    const [row] = await sql<[{ count: number; secondsLeft: number }]>`
      insert into detections as d values (${person}, 1, now() + interval '1 minute')
      on conflict (person) do update set
        count = case when ${isOver()} then 1 else d.count + 1 end,
        minute_ends_at =
          case when ${isOver()} then excluded.minute_ends_at else d.minute_ends_at end
      returning count, ceil(extract(epoch from minute_ends_at - now()))::int as "secondsLeft"`;
    return row;
  };

import { hash } from 'node:crypto';
import { z } from 'zod';
import { aggregate, eventType, type Shape } from '../events.js';
import { likelyUrl } from '../import/twins.js';
import { blockSchema } from './events.js';

const blockOfUrl = blockSchema.extend({ team: z.string(), by: z.string(), at: z.string() });
export type BlockOfUrl = Shape<typeof blockOfUrl>;

/**
 * `mcpledger_url-<sha256>`: the blocks that a server takes on if it is given this URL. They repeat
 * what servers' own streams say, so they are no audit entries.
 */
export const urlBlocks = aggregate(
  'mcpledger_url',
  {
    UrlBlocked: eventType(2, blockOfUrl),
    UrlUnblocked: eventType(2, z.object({ id: z.string() })),
  },
  {
    initial: [] as readonly BlockOfUrl[],
    evolve(blocks, event) {
      const others = blocks.filter(({ id }) => id !== event.data.id);
      return event.type === 'UrlBlocked' ? [...others, event.data] : others;
    },
    audit: () => undefined,
  },
);

/** Spellings that are likely to reach the same server share a stream. */
export const urlId = (url: string) => hash('sha256', likelyUrl(url));

import { Readable } from 'node:stream';
import { z } from 'zod';

const textBody: z.ZodType<string | Readable> = z.string();

/** Takes the next chunk only when the client has room for it. */
export const bodyOf = (chunks: AsyncIterable<string>) =>
  Readable.from(chunks, { objectMode: false });

/** An answer that is text, whole or streamed, in one of these media types. */
export const textAnswer = (description: string, ...types: string[]) => ({
  200: {
    description,
    content: Object.fromEntries(types.map((type) => [type, { schema: textBody }])),
  },
});

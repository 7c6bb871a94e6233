import { hash, timingSafeEqual } from 'node:crypto';

const digestOf = (text: string) => hash('sha256', text, 'buffer');

/** How long it takes tells nothing of either. */
export const isSameSecret = (given: string, expected: string) =>
  timingSafeEqual(digestOf(given), digestOf(expected));

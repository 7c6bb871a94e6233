import { LARGEST_PAGE, type Api } from './client.js';
import type { Input, Served } from './types.js';

const ROUTE = '/audit/gateways/{slug}/served';

/** All that a gateway could serve at a time. Each page brings the blocks of the servers that begin on it. */
export async function wholeServed(
  api: Api,
  input: Input<typeof ROUTE>,
  signal?: AbortSignal,
): Promise<Served> {
  const pages: Served[] = [];
  for await (const page of api.untyped.pages(ROUTE, { ...input, limit: LARGEST_PAGE }, signal))
    pages.push(page as Served);
  return {
    ...(pages[0] as Served),
    items: pages.flatMap(({ items }) => items),
    blocks: pages.flatMap(({ blocks }) => blocks),
  };
}

import { path, withQuery } from '../api.js';

/** The address of one gateway, which still leads to it once it is deleted or its slug reused. */
export const gatewayHref = (
  { slug, id }: { slug: string; id: string },
  tab: '' | '/usage' | '/calls' | '/past' = '',
  query: Readonly<Record<string, unknown>> = {},
) => withQuery(path`/gateways/${slug}` + tab, { id, ...query });

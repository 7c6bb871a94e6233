// `npm run typecheck` reads this file, and fails if the client accepts any of these calls.
import type { Api } from '../../../interfaces/client/client.js';

export async function misuse(api: Api, slug: string, filter: { owner: string }) {
  // @ts-expect-error There is no such route.
  await api.get('/server/{slug}', { slug });
  // @ts-expect-error The route has no such method.
  await api.put('/servers/{slug}', { slug });
  // @ts-expect-error The route is no list.
  await api.list('/me', {});
  // @ts-expect-error The path's parameter is missing.
  await api.get('/servers/{slug}');
  // @ts-expect-error The query has no such parameter, though a spread brings it in.
  await api.list('/servers', { ...filter, team: slug });
  // @ts-expect-error The parameter has no such value.
  await api.list('/servers', { status: 'approved' });
  // @ts-expect-error The body lacks a required field.
  await api.post('/teams', { body: { slug } });
  // @ts-expect-error The body has no such field, deep inside.
  await api.post('/gateways', { body: { slug, name: slug, servers: [{ slug, tools: [] }] } });
  // @ts-expect-error The route takes no body.
  await api.post('/servers/{slug}/withdraw', { slug, body: {} });
  // @ts-expect-error An item has no such field.
  (await api.list('/servers')).map((server) => server.title);
  // @ts-expect-error The answer has no such field.
  return (await api.post('/keys', { body: { name: slug } })).token;
}

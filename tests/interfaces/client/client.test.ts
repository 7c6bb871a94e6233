import fc from 'fast-check';
import t from 'tap';
import { createApi } from '../../../interfaces/client/client.js';
import { serveOnLoopback } from '../../support/loopback.js';

/** A client of a server that answers with `answer(url)`, and the URLs that it was asked for. */
async function clientOf(t, answer) {
  const asked = [];
  const { origin, close } = await serveOnLoopback(({ url }, response) => {
    asked.push(url);
    response.end(JSON.stringify(answer(new URL(url, origin))));
  });
  t.teardown(close);
  const badSegment = () => new Error('bad segment');
  const api = createApi({ origin, send: fetch, read: (each) => each.json(), badSegment });
  return { api, asked };
}

t.test('whatever is typed for a slug stays one segment, or nothing is sent', async (t) => {
  const { api, asked } = await clientOf(t, () => ({}));
  for (const slug of ['', '.', '..']) {
    await t.rejects(api.delete('/servers/{slug}', { slug }), /bad segment/);
  }
  t.same(asked, []);
  const pieces = ['..', '/', '\\', '%2e', '%2F', '?', '#', '{id}', '$&', ' ', '\t', '\ud800', 'a'];
  const texts = fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(texts, async (team) => {
    fc.pre(team !== '..');
    await api.delete('/teams/{team}/members/{id}', { team, id: 'x' });
    const segments = asked.at(-1).split('/').map(decodeURIComponent);
    return segments.join('\n') === `\napi\nv1\nteams\n${team.toWellFormed()}\nmembers\nx`;
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

t.test('a list is followed through its pages, and no further than its limit', async (t) => {
  const all = Array.from({ length: 1200 }, (_, index) => index);
  const { api, asked } = await clientOf(t, ({ searchParams }) => {
    const start = Number(searchParams.get('cursor'));
    const end = start + Number(searchParams.get('limit'));
    return { start, items: all.slice(start, end), next: end < all.length ? String(end) : null };
  });
  t.same(await api.whole('/calls'), { start: 0, items: all, next: null });
  asked.length = 0;
  t.same(await api.list('/calls', { team: 'a&b', limit: 501 }), all.slice(0, 501));
  t.same(asked, [
    '/api/v1/calls?team=a%26b&limit=500',
    '/api/v1/calls?team=a%26b&limit=500&cursor=500',
  ]);
});

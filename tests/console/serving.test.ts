import { readdirSync, readFileSync, statSync } from 'node:fs';
import Fastify from 'fastify';
import t from 'tap';
import { answerProblem } from '../../interfaces/api/problems.js';
import { consolePages } from '../../interfaces/pages/console.js';

const FIRST_LOAD_BYTES = 250_000;
const ASSETS = new URL('../../console/assets/', import.meta.url);

const app = Fastify();
app.decorate('storageRefusal', () => undefined).setErrorHandler(answerProblem);
await app.register(consolePages);
t.teardown(() => app.close());

const get = (url, headers = {}) => app.inject({ url, headers });
const opened = (url) => get(url, { accept: 'text/html,*/*' });
const page = await get('/');
const named = [...page.body.matchAll(/"(\/assets\/[^"]+)"/g)].map(([, url]) => url);

t.test('the page allows nothing inline, nothing from elsewhere and no framing', async (t) => {
  const policy = page.headers['content-security-policy'];
  t.match(policy, "default-src 'none'");
  t.match(policy, "frame-ancestors 'none'");
  t.notMatch(policy, /unsafe|data:|https?:|\*/);
  t.notMatch(page.body, /<script(?![^>]* src=)|<style|https?:/);
  t.equal(page.headers['cache-control'], 'no-cache');
});

t.test('a deep link opens the console, and what is missing stays a 404', async (t) => {
  t.equal((await opened('/servers/files/history?at=3')).body, page.body);
  for (const url of ['/api/v1/none', '/api', '/mcp/a/b', '/.well-known/none', '/assets/none.js']) {
    t.equal((await opened(url)).statusCode, 404, url);
  }
  t.equal((await get('/register', { accept: 'application/json' })).statusCode, 404);
});

t.test('files are sent compressed, to be kept for good', async (t) => {
  const script = named.find((url) => url.endsWith('.js'));
  for (const encoding of ['br', 'gzip', undefined]) {
    const { headers } = await get(script, { 'accept-encoding': encoding ?? 'identity' });
    t.equal(headers['content-encoding'], encoding);
    t.match(headers, {
      'cache-control': /immutable/,
      vary: /accept-encoding/i,
      'content-type': /javascript/,
    });
  }
});

t.test('what the page names, with both fonts, is under the limit in gzip', async (t) => {
  const fonts = readdirSync(ASSETS).filter((file) => file.includes('-latin-wght-'));
  t.equal(fonts.length, 2);
  let bytes = fonts.reduce((sum, file) => sum + statSync(new URL(file, ASSETS)).size, 0);
  for (const url of named)
    bytes += (await get(url, { 'accept-encoding': 'gzip' })).rawPayload.length;
  t.ok(bytes < FIRST_LOAD_BYTES, `${bytes} bytes`);
});

t.test('only the page that imports files loads zod', async (t) => {
  const withZod = readdirSync(ASSETS).filter(
    (file) => file.endsWith('.js') && readFileSync(new URL(file, ASSETS)).includes('ZodError'),
  );
  t.match(withZod, { length: 1, 0: /^import-page-/ });
});

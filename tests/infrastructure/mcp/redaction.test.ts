import fc from 'fast-check';
import t from 'tap';
import { redactor, safeMessage } from '../../../infrastructure/mcp/redaction.js';

const json = (text) => JSON.stringify(text).slice(1, -1);
const code = (char, width) => char.charCodeAt(0).toString(16).padStart(width, '0');
const ESCAPINGS = [
  (text) => text,
  json,
  (text) => json(text).replaceAll('/', '\\/'),
  (text) => text.replace(/\W/g, (char) => `\\u${code(char, 4)}`),
  encodeURIComponent,
  (text) => text.replace(/\W/g, (char) => `%${code(char, 2)}`),
  (text) => new URLSearchParams({ a: text }).toString(),
  (text) => text.replace(/\W/g, (char) => `&#x${code(char, 2)};`),
  (text) => json(json(text)),
  (text) => encodeURIComponent(json(text)),
];

t.test('a token is removed under any common escaping, with or without its scheme', async (t) => {
  const holds = (middle, escape, scheme) => {
    const token = `HEAD${middle}TAIL`;
    return !/HEAD|TAIL/.test(safeMessage(`Bad key ${escape(token)}.`, [`${scheme}${token}`]));
  };
  const parts = [fc.string(), fc.constantFrom(...ESCAPINGS), fc.constantFrom('', 'Bearer ')];
  t.doesNotThrow(() => fc.assert(fc.property(...parts, holds), { seed: 1, numRuns: 2000 }));
});

t.test('the password inside Basic credentials is removed', async (t) => {
  const secret = `Basic ${btoa('robot:hunter2')}`;
  t.equal(safeMessage('Wrong: hunter2', [secret]), 'Wrong: [redacted]');
});

t.test('a secret is not half shown by clipping, nor restored by cleaning', async (t) => {
  const clipped = safeMessage(`${'x'.repeat(290)}hunter2-hunter2 and more`, ['hunter2-hunter2']);
  t.equal(clipped, `${'x'.repeat(290)}[redacted…`);
  t.equal(safeMessage('a\r\n\u001b[2J hun\0ter\u202e2', ['hunter2']), 'a [2J [redacted]');
});

t.test('text without a secret is left as it is', async (t) => {
  t.equal(redactor(['hunter2', ''])('100%25 \\" &amp;'), '100%25 \\" &amp;');
  t.equal(safeMessage('a red b', ['red']), 'a [redacted] b');
});

// The reader of a server's event stream. An input is the stream, and the sizes of its chunks.
import { deepStrictEqual } from 'node:assert/strict';
import { setImmediate as nextRound } from 'node:timers/promises';
import fc from 'fast-check';
import { createBudget } from '../../../application/budget.js';
import { objectText } from '../../../domain/json/raw-json.js';
import { AnswerReader } from '../../../infrastructure/mcp/answer-reader.js';

const LINE_ENDS = ['\n', '\r\n', '\r'];
const OTHER_LINES = [
  ':',
  ': é',
  'id: 7',
  'id',
  'retry: 5',
  'event: message',
  'event: other',
  'data',
];

const content = fc.string({ unit: fc.constantFrom('a', ' ', 'é', '€', '😀', '\uFEFF', '\u2028') });
/** The lines of one event's data. */
const data = fc.oneof(
  { arbitrary: content.map((text) => ['{"method":', `"${text}"}`]), weight: 4 },
  content.map((text) => [`{"id":1,"result":{"a":"${text}"}}`]),
  fc.constantFrom([], [''], ['{"id":2,"result":{}}'], ['{"id":1,"error":{"code":1,"message":""}}']),
);
const event = fc
  .tuple(fc.subarray(OTHER_LINES, { maxLength: 2 }), data, fc.constantFrom('data:', 'data: '))
  .map(([others, lines, field]) => [...others, ...lines.map((line) => field + line), '']);
const some = (each) => fc.array(each, { minLength: 1, maxLength: 4 });

const inputs = fc
  .record({
    start: fc.constantFrom('', '', '\uFEFF'),
    lines: some(event).map((all) => all.flat()),
    ends: some(fc.constantFrom(...LINE_ENDS)),
    cutShort: fc.nat(2),
    sizes: some(fc.constantFrom(1, 1, 2, 3, 4, 7, 40, 1400, 65_536)),
  })
  .map(({ start, lines, ends, cutShort, sizes }) => {
    const text = start + lines.map((line, at) => line + ends[at % ends.length]).join('');
    return { text: text.slice(0, text.length - cutShort), sizes };
  });

/** What the reader hears and answers. After a chunk of an odd size, the event loop goes round. */
async function read({ text, sizes }) {
  const hold = createBudget(2 ** 28).answers.hold('caller', 'server');
  const turns = [];
  const turn = hold.turn.bind(hold);
  hold.turn = (bytes) => turns[turns.push(turn(bytes)) - 1];
  const heard = [];
  const onMessage = (message) => heard.push(objectText(message));
  const reader = new AnswerReader(hold, '1', { onHead() {}, onDelay() {}, onMessage });
  const answer = reader.answer.catch((error) => ({ failure: error.message }));
  let isAborted = false;
  reader.onRequestStart({ abort: () => (isAborted = true), pause() {}, resume() {} });
  reader.onResponseStart(undefined, 200, { 'content-type': 'text/event-stream' });
  const bytes = Buffer.from(text);
  for (let at = 0, count = 0; at < bytes.length; count++) {
    if (isAborted) break;
    const size = sizes[count % sizes.length] ?? bytes.length;
    reader.onResponseData(undefined, bytes.subarray(at, (at += size)));
    if (size % 2 === 1 && turns.length > 0) await nextRound().then(() => turns.shift());
  }
  reader.onResponseEnd();
  while (turns.length > 0) await turns.shift();
  hold.release();
  return { answer: await answer, heard };
}

/** The data of the `message` events, as the HTML standard reads them. */
function messagesIn(lines) {
  const found = [];
  let fields = [];
  for (const line of [...lines, '']) {
    if (line !== '') {
      fields.push(/^([^:]*):? ?(.*)$/s.exec(line).slice(1));
      continue;
    }
    const valuesOf = (wanted) =>
      fields.flatMap(([name, value]) => (name === wanted ? [value] : []));
    const text = valuesOf('data').join('\n');
    if ((valuesOf('event').at(-1) || 'message') === 'message' && text.trim()) found.push(text);
    fields = [];
  }
  return found;
}

const isNotification = (message) => message?.method !== undefined && message.id === undefined;

export const events = {
  inputs,
  tokens: [
    ...LINE_ENDS,
    '\n\n',
    '\r\r',
    ...OTHER_LINES,
    'data:\n',
    'data:{}\n\n',
    ' ',
    '😀',
    '\uFEFF',
  ],
  maxBytes: 128 * 1024,
  allowance: { ms: 100, msPerKiB: 2 },
  run: read,

  async check(input) {
    const lines = new TextDecoder().decode(Buffer.from(input.text)).split(/\r\n|\r|\n/);
    const { answer, heard } = await read(input);
    const plain = await read({ text: `\uFEFF${lines.join('\n')}\n\n`, sizes: [] });
    deepStrictEqual(answer, plain.answer);
    // What follows a failure is not read to its end.
    if (answer.failure) return;
    const sent = messagesIn(lines).flatMap((text) => {
      try {
        return JSON.parse(text);
      } catch {
        return [];
      }
    });
    const notifications = heard.map((text) => JSON.parse(text)).filter(isNotification);
    deepStrictEqual(notifications, sent.filter(isNotification));
    const result = sent.find((message) => message?.id === 1)?.result;
    if (answer.result && result) deepStrictEqual(JSON.parse(answer.result), result);
  },
};

import { createParser } from 'eventsource-parser';
import { ANYTHING, HEARTBEAT_MS, type Update } from '../../../domain/live/updates.js';
import { PROOF } from '../../../domain/sign-in/session.js';
import { api, connection, isSignedOut } from '../api.js';
import { reread, sleep } from './reread.js';

const RETRY_MS = { first: 250, most: 4000 };
const SILENCE_MS = 1.5 * HEARTBEAT_MS;

/** What the tab with the stream tells every tab, itself included. */
interface News {
  readonly state?: ReturnType<typeof connection.get>;
  readonly updates?: readonly Update[];
}

/** A tab takes the stream with a claim that is later than any other, or lets go of it. */
type Message = News | { readonly claim: number } | 'let go';

const tabs = new BroadcastChannel('mcp-ledger.updates');
const tell = (message: Message) => tabs.postMessage(message);

let held: { claim: number; stop: AbortController } | undefined;
let silence: ReturnType<typeof setTimeout> | undefined;

function expectNews() {
  clearTimeout(silence);
  silence = setTimeout(() => {
    if (document.hidden) return;
    if (connection.get() === 'live') connection.set('cut_off');
    take();
  }, SILENCE_MS);
}

function hear({ state, updates = [] }: News) {
  expectNews();
  if (state) connection.set(state);
  if (!document.hidden) reread(updates);
}

function spread(news: News) {
  hear(news);
  tell(news);
}

/** Reads the stream to its end. Whatever was read before it began may have missed a change. */
async function readStream(signal: AbortSignal, onReady: () => void) {
  const { body } = await api.untyped.respond('get', '/updates', {}, signal);
  const parser = createParser({
    onEvent({ event, data }) {
      if (event !== 'ready') return spread({ updates: JSON.parse(data) as Update[] });
      onReady();
      spread({ state: 'live', updates: [ANYTHING] });
    },
  });
  await body
    ?.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => parser.feed(text) }));
}

async function follow(signal: AbortSignal) {
  for (let failures = 0; !signal.aborted; failures++) {
    const error = await readStream(signal, () => (failures = 0)).catch((cause: unknown) => cause);
    if (signal.aborted) return;
    if (isSignedOut(error)) return spread({ state: 'signed_out' });
    // A stream that ends is opened again before anything is said, since another replica may answer.
    if (failures > 0) spread({ state: 'cut_off' });
    await sleep(Math.min(RETRY_MS.first * 2 ** failures, RETRY_MS.most) * (0.5 + Math.random()));
  }
}

function drop() {
  held?.stop.abort();
  held = undefined;
}

function take() {
  if (document.hidden) return;
  drop();
  held = { claim: Date.now() + Math.random(), stop: new AbortController() };
  tell({ claim: held.claim });
  expectNews();
  void follow(held.stop.signal);
}

function letGo() {
  if (held) tell('let go');
  drop();
}

/**
 * Keeps every query current. A browser gives an origin six connections, so its tabs share one
 * stream, which the last of them to come into view holds. A tab that is out of view reads nothing.
 */
export function stayLive() {
  tabs.addEventListener('message', ({ data }: MessageEvent<Message>) => {
    if (data === 'let go') take();
    else if (!('claim' in data)) hear(data);
    else if (held && data.claim > held.claim) drop();
  });
  document.addEventListener('visibilitychange', () => (document.hidden ? letGo() : take()));
  addEventListener('pagehide', letGo);
  addEventListener('online', take);
  // Somebody has signed in, in another tab.
  addEventListener('storage', ({ key }) => key === PROOF.name && take());
  take();
}

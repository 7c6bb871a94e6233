// A caller has a connection of its own, and is a function from a method and its params to a result.
import { createParser } from 'eventsource-parser';
import { Client } from 'undici';
import { LEGACY, MODERN } from '../../support/fixture-server.js';
import { MODERN_META } from '../../support/gateway-client.js';

const HEADERS = {
  'content-type': 'application/json',
  accept: 'application/json, text/event-stream',
};
const HELLO = {
  protocolVersion: LEGACY,
  capabilities: {},
  clientInfo: { name: 'bench', version: '1' },
};

let lastId = 0;

function poster(url) {
  const { origin, pathname, search } = new URL(url);
  const client = new Client(origin, { keepAliveTimeout: 60_000 });
  return async (message, headers) => {
    const body = JSON.stringify({ jsonrpc: '2.0', ...message });
    const answer = await client.request({ path: pathname + search, method: 'POST', headers, body });
    return { headers: answer.headers, text: await answer.body.text() };
  };
}

function resultOf(text, id) {
  const message = JSON.parse(text.startsWith('{') ? text : /^data: (.+)$/m.exec(text)[1]);
  if (message.id !== id || !message.result) throw new Error(`A wrong answer: ${text}`);
  return message.result;
}

const authorized = (key) => ({ ...HEADERS, ...(key && { authorization: `Bearer ${key}` }) });

export async function legacyCaller(url, key?) {
  const post = poster(url);
  const headers = authorized(key);
  const greeting = await post({ id: ++lastId, method: 'initialize', params: HELLO }, headers);
  headers['mcp-protocol-version'] = LEGACY;
  headers['mcp-session-id'] = greeting.headers['mcp-session-id'];
  await post({ method: 'notifications/initialized' }, headers);
  return async (method, params) => {
    const id = ++lastId;
    return resultOf((await post({ id, method, params }, headers)).text, id);
  };
}

export function modernCaller(url, key) {
  const post = poster(url);
  const always = { ...authorized(key), 'mcp-protocol-version': MODERN };
  return async (method, params) => {
    const id = ++lastId;
    const message = { id, method, params: { ...params, _meta: MODERN_META } };
    const headers = { ...always, 'mcp-method': method, 'mcp-name': params.name };
    return resultOf((await post(message, headers)).text, id);
  };
}

/** The HTTP+SSE transport of 2024-11-05, in which every answer comes on one stream. */
export async function streamCaller(url) {
  let onData;
  const next = () => new Promise((resolve) => (onData = resolve));
  const endpoint = next();
  const parser = createParser({ onEvent: ({ data }) => onData(data) });
  const { origin, pathname: path } = new URL(url);
  const { body } = await new Client(origin, { bodyTimeout: 0 }).request({ path, method: 'GET' });
  body.on('data', (chunk) => parser.feed(chunk.toString()));
  const post = poster(new URL(await endpoint, url));
  async function caller(method, params) {
    const id = ++lastId;
    const [text] = await Promise.all([next(), post({ id, method, params }, HEADERS)]);
    return resultOf(text, id);
  }
  await caller('initialize', HELLO);
  await post({ method: 'notifications/initialized' }, HEADERS);
  return caller;
}

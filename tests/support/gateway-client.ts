import { createParser } from 'eventsource-parser';
import { LEGACY, MODERN } from './fixture-server.js';

export const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': MODERN,
  'io.modelcontextprotocol/clientCapabilities': {},
};

export const claimsOf = (token) =>
  JSON.parse(Buffer.from(token.split('.')[1], 'base64url').toString());

/** Reads an answer as it comes: `messages` grows, and `ended` gives the whole of it. */
function follow(response) {
  const { status, headers } = response;
  const answer = { status, headers, messages: [], text: '', isOpen: true };
  const isStream = headers.get('content-type')?.includes('event-stream');
  const parser = createParser({ onEvent: ({ data }) => answer.messages.push(JSON.parse(data)) });
  async function read() {
    for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
      answer.text += chunk;
      if (isStream) parser.feed(chunk);
    }
    if (!isStream && answer.text) answer.messages.push(JSON.parse(answer.text));
  }
  answer.ended = read()
    .catch(() => {})
    .then(() => {
      answer.isOpen = false;
      const { result, error } = answer.messages.at(-1) ?? {};
      return { ...answer, result, error };
    });
  return answer;
}

/** A bare client of one gateway, for what an SDK would not send or would hide. */
export function gatewayClient(url, key, { modern = false, headers: always = {} } = {}) {
  async function open(body, headers = {}, init = {}) {
    const all = {
      authorization: `Bearer ${key}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': modern ? MODERN : LEGACY,
      ...always,
      ...headers,
    };
    const given = Object.entries(all).filter(([, value]) => value !== undefined);
    return follow(await fetch(url, { method: 'POST', body, headers: given, ...init }));
  }
  function start(method, params = {}, headers = {}, init = {}) {
    const name = params.name ?? params.uri;
    const mirrored = modern && { 'mcp-method': method, 'mcp-name': name };
    const _meta = modern ? { ...MODERN_META, ...params._meta } : params._meta;
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } });
    return open(body, { ...mirrored, ...headers }, init);
  }
  const post = async (...given) => (await open(...given)).ended;
  const rpc = async (...given) => (await start(...given)).ended;
  return {
    url,
    key,
    post,
    start,
    rpc,
    call: (name, args = {}, headers = {}) => rpc('tools/call', { name, arguments: args }, headers),
    read: (uri) => rpc('resources/read', { uri }),
    notify: (method, params) => post(JSON.stringify({ jsonrpc: '2.0', method, params })),
    toolNames: async () => (await rpc('tools/list')).result.tools.map(({ name }) => name),
    listen: (notifications = { toolsListChanged: true }, init = {}) =>
      modern
        ? start('subscriptions/listen', { notifications }, {}, init)
        : open(undefined, {}, { method: 'GET', ...init }),
    with: (options) => gatewayClient(url, key, { modern, headers: always, ...options }),
  };
}

import { startFixture, tool } from '../../support/fixture-server.js';
import { say } from './world.js';

/**
 * A server with sessions. `count` says how often it has been called in its session, and `ask` puts
 * its `params` to the client, on the session's stream if told so, and gives the response as text.
 * Like the official SDK it allows a session one stream, which is in `streams` by the session's id.
 */
export async function startKeepingServer(t, options = {}) {
  const [counts, streams, waiting] = [new Map(), new Map(), new Map()];
  let lastId = 0;

  /** Sends a request on a stream, and gives the response. */
  function request(stream, method, params?) {
    const id = `q${++lastId}`;
    stream.send({ jsonrpc: '2.0', id, method, params });
    return new Promise((resolve) => waiting.set(id, resolve));
  }

  function openStream(incoming, response, session) {
    if (streams.has(session)) return response.writeHead(409).end();
    streams.set(session, incoming);
    response.on('close', () => streams.delete(session));
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    return true;
  }

  async function ask(incoming, session) {
    const { params, onStream, times = 1 } = incoming.params.arguments;
    const responses = [];
    while (responses.length < times) {
      const { result, error } = await request(
        onStream ? streams.get(session) : incoming,
        'elicitation/create',
        params,
      );
      responses.push(result ?? error);
    }
    return incoming.reply(say(JSON.stringify(responses)));
  }

  const server = await startFixture(t, {
    tools: [tool('count'), tool('ask')],
    sessions: true,
    async intercept(incoming, response) {
      const session = incoming.headers['mcp-session-id'];
      if (await server.takeOver?.(incoming, response)) return true;
      if (!server.openSessions.has(session)) return false;
      if (incoming.httpMethod === 'GET') return openStream(incoming, response, session);
      if (!incoming.method) waiting.get(incoming.id)?.(incoming);
      if (incoming.method !== 'tools/call') return false;
      if (incoming.params.name === 'ask') return ask(incoming, session);
      counts.set(session, (counts.get(session) ?? 0) + 1);
      return incoming.reply(say(`${counts.get(session)}`));
    },
    ...options,
  });
  return Object.assign(server, {
    streams,
    ping: (session) => request(streams.get(session), 'ping'),
  });
}

// The suite has fixed names and no credential. This adds the slug and the key on the way in and
// takes the slug off on the way out. Statuses and all other headers and text pass as they are.
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { serveOnLoopback } from '../support/loopback.js';

export async function startAdapter({ url, key }, slug) {
  const [namePrefix, uriPrefix] = [`${slug}__`, `omp://${slug}/`];
  const [byName, byUri] = [
    ['name', namePrefix],
    ['uri', uriPrefix],
  ];
  const renamings = {
    'tools/call': byName,
    'prompts/get': byName,
    'resources/read': byUri,
    'ref/prompt': byName,
    'ref/resource': byUri,
  };
  const plain = (answer) => answer.replaceAll(namePrefix, '').replaceAll(uriPrefix, '');

  function renamed(body, headers) {
    const message = body.startsWith('{') ? JSON.parse(body) : {};
    const isCompletion = message.method === 'completion/complete';
    const named = isCompletion ? message.params?.ref : message.params;
    const [field, prefix] = renamings[isCompletion ? named?.type : message.method] ?? [];
    if (!prefix || typeof named?.[field] !== 'string') return body;
    named[field] = prefix + named[field];
    headers['mcp-name'] &&= prefix + headers['mcp-name'];
    if (headers['mcp-name'] === undefined) delete headers['mcp-name'];
    return JSON.stringify(message);
  }

  const { origin, close } = await serveOnLoopback(async (incoming, outgoing) => {
    const { 'content-length': _, ...headers } = incoming.headers;
    headers.authorization = `Bearer ${key}`;
    // To the suite this adapter is the server, so its origin stands for the gateway's.
    if (headers.origin === origin) headers.origin = new URL(url).origin;
    const body = renamed(await text(incoming), headers);
    const forwarded = request(url, { method: incoming.method, headers }, (answer) => {
      const { 'content-length': _, ...rest } = answer.headers;
      outgoing.writeHead(answer.statusCode, rest).flushHeaders();
      let held = '';
      answer.setEncoding('utf8').on('data', (chunk) => {
        const lines = (held + chunk).split('\n');
        held = lines.pop();
        for (const line of lines) outgoing.write(`${plain(line)}\n`);
      });
      answer.on('end', () => outgoing.end(plain(held)));
    });
    forwarded.on('error', () => outgoing.destroy()).end(body);
    outgoing.on('close', () => outgoing.writableEnded || forwarded.destroy());
  });
  return { url: `${origin}/mcp`, close };
}

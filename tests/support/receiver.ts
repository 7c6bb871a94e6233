import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { eventually } from './eventually.js';

/** A webhook receiver on loopback. It answers with `status`, which a test may change. */
export async function startReceiver(t) {
  const receiver = {
    status: 204,
    headers: {},
    /** Each has `id`, `headers`, `path`, `raw`, `body` and the `status` that it was given. */
    requests: [],
    received: (count) =>
      eventually(`${count} webhook requests`, () => receiver.requests[count - 1]),
  };
  const http = createServer(async (request, response) => {
    const raw = await text(request);
    const { headers, url: path } = request;
    const { status } = receiver;
    receiver.requests.push({
      id: headers['webhook-id'],
      headers,
      path,
      raw,
      body: JSON.parse(raw),
      status,
    });
    response.writeHead(status, receiver.headers).end();
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  receiver.url = `http://127.0.0.1:${http.address().port}/in?token=hush-hush`;
  t.teardown(() => new Promise((closed) => http.close(closed).closeAllConnections()));
  return receiver;
}

/** The check that docs/webhooks.md asks of a receiver. */
export function isSignedBy(secret, { headers, raw }) {
  const expected = createHmac('sha256', Buffer.from(secret.replace('whsec_', ''), 'base64'))
    .update(`${headers['webhook-id']}.${headers['webhook-timestamp']}.${raw}`)
    .digest('base64');
  return headers['webhook-signature'].split(' ').includes(`v1,${expected}`);
}

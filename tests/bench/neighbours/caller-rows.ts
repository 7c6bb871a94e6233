// What a caller can do to their neighbours.
import { equal, ok } from 'node:assert/strict';
import { request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../../support/eventually.js';
import { tool } from '../../support/fixture-server.js';
import { cpuMeter } from '../gateway/processes.js';
import { tally, times } from './rig.js';

const TEXT = 'ж'.repeat(500_000);
const RESULT = Buffer.from(JSON.stringify({ content: [{ type: 'text', text: TEXT }] }));
const CALL = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'large__large' } };

/** The answer is written from one buffer, so that the benchmark leaves the cores to the product. */
function answerLarge({ method, id }, response) {
  if (method !== 'tools/call') return false;
  response.writeHead(200, { 'content-type': 'application/json' });
  response.write(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":`);
  response.write(RESULT);
  return response.end('}');
}

const LARGE = { tools: [tool('large')], intercept: answerLarge };

/** Sends one call on a connection of its own. */
const send = ({ url, key }) =>
  request(url, {
    method: 'POST',
    agent: false,
    headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
  }).end(JSON.stringify(CALL));

/** "whole", or the reason for which the call was refused. */
const outcomeOf = (sent) =>
  new Promise((resolve, reject) => {
    sent.on('error', reject).on('response', async (response) => {
      const body = Buffer.concat(await response.toArray());
      if (body.includes(RESULT.subarray(1, -1))) return resolve('whole');
      const { error } = JSON.parse(body);
      equal(error.code, -32010, `Neither an answer nor a refusal: ${body.toString()}`);
      resolve(error.data.reason);
    });
  });

const unread = {
  name: '500 answers of 1 MB, never read',
  async prepare({ ledger, served, teardown }) {
    const { client } = await served('large', LARGE);
    return async () => {
      for (const _ of times(500, Number)) {
        // Once the client's buffer is full, a paused answer takes nothing more from the socket.
        const sent = send(client).on('response', (response) => response.pause());
        teardown(() => sent.destroy());
        sent.on('error', () => {});
        await sleep(10);
      }
      const recorded = () => ledger.list('/calls?gateway=large&limit=200');
      await eventually('all have ended', async () => (await recorded()).length === 500, 120);
      return tally((await recorded()).map(({ outcome, reason }) => reason ?? outcome));
    };
  },
};

const atOnce = {
  name: '500 answers of 1 MB at once, read',
  // With the default, all but 100 of the calls would be turned away before any bytes moved.
  before: () => ({ MAX_CALLS_PER_SERVER: '500' }),
  async prepare({ served }) {
    const { client } = await served('large', LARGE);
    return async () => {
      const outcomes = await Promise.all(times(500, () => outcomeOf(send(client))));
      ok(outcomes.includes('whole'));
      return tally(outcomes);
    };
  },
};

const templates = {
  name: '300 reads that match none of 500 templates',
  async prepare({ ledger, served }) {
    const variables = times(32, (n) => `v${n}`).join();
    const resourceTemplates = times(500, (n) => ({
      name: `r${n}`,
      uriTemplate: `x://{+${variables}}/r${n}`,
    }));
    const { client } = await served('many', { resourceTemplates });
    const uriOf = (end) => `omp://many/x://${'a'.repeat(2020)}/${end}`;
    ok((await client.read(uriOf('r499'))).result, 'The templates are not served');
    return async () => {
      const cpu = cpuMeter(() => [ledger.run.child.pid]);
      for (const round of times(10, Number)) {
        const answers = await Promise.all(times(30, (n) => client.read(uriOf(`s${round}-${n}`))));
        for (const { error } of answers) equal(error.code, -32002);
      }
      return `${(cpu() / 300_000).toFixed(1)} ms of CPU a read`;
    };
  },
};

export const CALLER_ROWS = [unread, atOnce, templates];

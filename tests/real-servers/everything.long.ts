import { gunzipSync } from 'node:zlib';
import t from 'tap';
import { serveOnLoopback } from '../support/loopback.js';
import { compareRuns, overHttp } from './differential.js';
import { startGateway } from './gateway.js';
import { startServerProcess } from './server-process.js';

const LARGE = 'large é '.repeat(135_000);
const CLOCK_TIME = /(?<=created at )\d+:\d\d:\d\d\s[AP]M/g;

async function listsAndPrompts({ list, send, name, uri }) {
  await list('tools');
  await list('prompts');
  await list('resourceTemplates');
  for (const [i, resource] of (await list('resources')).entries()) {
    await send(`document ${i}`, 'resources/read', { uri: resource.uri });
  }
  await send('from a template', 'resources/read', { uri: uri('demo://resource/dynamic/text/7') });
  await send('prompt', 'prompts/get', { name: name('args-prompt'), arguments: { city: 'Oslo' } });
  await send('prompt with a resource', 'prompts/get', {
    name: name('resource-prompt'),
    arguments: { resourceType: 'Text', resourceId: '3' },
  });
}

async function completion(t, { send, name, uri }) {
  const { completion } = await send('completion of a prompt', 'completion/complete', {
    ref: { type: 'ref/prompt', name: name('completable-prompt') },
    argument: { name: 'name', value: 'E' },
    context: { arguments: { department: 'Sales' } },
  });
  t.strictSame(completion.values, ['Eve'], 'a completion heeds its context');
  await send('completion of a template', 'completion/complete', {
    ref: { type: 'ref/resource', uri: uri('demo://resource/dynamic/text/{resourceId}') },
    argument: { name: 'resourceId', value: '12' },
  });
}

async function results(t, { call, note }) {
  await call('image', 'get-tiny-image');
  await call('annotations', 'get-annotated-message', { messageType: 'error', includeImage: true });
  await call('structure', 'get-structured-content', { location: 'Chicago' });
  await call('embedded', 'get-resource-reference', { resourceType: 'Text', resourceId: 2 });
  await call('bad arguments', 'get-sum', { a: 'one' });
  const { content } = await call('large', 'echo', { message: LARGE });
  t.ok(content[0].text.endsWith(LARGE), 'a message of 1.2 MB goes there and back');
  const reports = [];
  const onprogress = (report) => reports.push(report);
  await call('long', 'trigger-long-running-operation', { duration: 0.9, steps: 3 }, { onprogress });
  // The client drops a report that comes in one read with the result, as the last one may.
  note('progress', reports.slice(0, 2));
  t.has(reports[0], { progress: 1, total: 3 }, 'progress is reported');
}

async function questions(t, { client, call, note }, url) {
  client.setRequestHandler('elicitation/create', ({ params }) => {
    note(`${params.mode ?? 'form'} question`, params);
    return { action: 'accept', ...(params.mode !== 'url' && { content: { name: 'Ada' } }) };
  });
  const filled = await call('form', 'trigger-elicitation-request');
  t.match(JSON.stringify(filled), 'Name: Ada', 'the server gets the form');
  const opened = await call('url', 'trigger-url-elicitation', { url, elicitationId: 'one' });
  t.match(opened.content[0].text, 'User completed', 'the server hears that the link was opened');
}

async function links(t, { call, send }) {
  const { content } = await call('links', 'get-resource-links', { count: 2 });
  await send('linked', 'resources/read', { uri: content[2].uri });
  const file = { name: 'note.gz', data: 'data:text/plain,A%20note' };
  const [{ uri }] = (await call('session link', 'gzip-file-as-resource', file)).content;
  const [{ blob }] = (await send('session resource', 'resources/read', { uri })).contents;
  t.equal(String(gunzipSync(Buffer.from(blob, 'base64'))), 'A note', 'a session resource is read');
}

t.test('server-everything answers through a gateway as it does directly', async (t) => {
  const page = await serveOnLoopback((_, response) => response.end());
  t.teardown(page.close);
  const url = await startServerProcess(t, '@modelcontextprotocol/server-everything/dist/index.js', [
    'streamableHttp',
  ]);
  const gateway = await startGateway(t, 'everything', url, {
    session: 'per_client',
    elicitation: true,
    instructions: true,
    resourceLinks: true,
    maxMessageBytes: 2 * 2 ** 20,
  });

  async function script(run) {
    await listsAndPrompts(run);
    await completion(t, run);
    await results(t, run);
    await questions(t, run, page.origin);
    await links(t, run);
  }

  await compareRuns(t, { script, direct: overHttp(url), gateway, varying: [CLOCK_TIME] });
});

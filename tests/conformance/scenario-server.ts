// The tools, prompts and resources that the suite's server scenarios ask for by name.
import { setTimeout as sleep } from 'node:timers/promises';
import { MODERN, startFixture, tool } from '../support/fixture-server.js';
import { createAsker, PROMPT_QUESTIONS, TOOL_QUESTIONS } from './scenario-questions.js';

const BYTES = Buffer.from('binary content').toString('base64');
const STRING = { type: 'string' };

const say = (text) => ({ type: 'text', text });
const image = { type: 'image', mimeType: 'image/png', data: BYTES };
const embedded = (uri) => ({
  type: 'resource',
  resource: { uri, mimeType: 'text/plain', text: 'Embedded.' },
});
const giving =
  (...content) =>
  () => ({ content });

async function reportProgress({ params, send }) {
  const progressToken = params._meta?.progressToken;
  for (const progress of progressToken === undefined ? [] : [0, 50, 100]) {
    const report = { progressToken, progress, total: 100 };
    send({ jsonrpc: '2.0', method: 'notifications/progress', params: report });
    await sleep(20);
  }
  return { content: [say('Done.')] };
}

function log({ send }) {
  for (const data of ['Begun', 'Working', 'Done']) {
    send({ jsonrpc: '2.0', method: 'notifications/message', params: { level: 'info', data } });
  }
  return { content: [say('Logged.')] };
}

/** A gateway declares sampling to no server, so this refuses every call that comes through one. */
function needSampling({ params, fail }) {
  if (params._meta?.['io.modelcontextprotocol/clientCapabilities']?.sampling) {
    return { content: [say('Sampling is declared.')] };
  }
  fail(-32021, 'This needs sampling.', { requiredCapabilities: { sampling: {} } }, 400);
  return undefined;
}

const SCHEMAS = {
  test_custom_headers: {
    type: 'object',
    properties: { region: { ...STRING, 'x-mcp-header': 'Region' } },
  },
  json_schema_2020_12_tool: {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    type: 'object',
    $defs: { address: { $anchor: 'addressDef', type: 'object' } },
    properties: { address: { $ref: '#/$defs/address' }, phone: STRING, email: STRING },
    allOf: [{ anyOf: [{ required: ['phone'] }, { required: ['email'] }] }],
    if: { required: ['address'] },
    // oxlint-disable-next-line unicorn/no-thenable
    then: { required: ['phone'] },
    else: { required: ['email'] },
    additionalProperties: false,
  },
};

const PROMPTS = {
  test_simple_prompt: () => [say('A prompt.')],
  test_prompt_with_arguments: ({ arg1, arg2 }) => [say(`arg1='${arg1}', arg2='${arg2}'`)],
  test_prompt_with_embedded_resource: ({ resourceUri }) => [embedded(resourceUri), say('Read it.')],
  test_prompt_with_image: () => [image, say('Look at it.')],
};

const ASKING_PROMPT = 'test_input_required_result_prompt';

const promptOf = (blocks) => ({ messages: blocks.map((content) => ({ role: 'user', content })) });

const RESOURCES = {
  'test://static-text': { mimeType: 'text/plain', text: 'Some text.' },
  'test://static-binary': { mimeType: 'image/png', blob: BYTES },
};

/** `changed()` is awaited whenever a scenario has had the server's lists change. */
export async function startScenarioServer(revision, changed) {
  let additions = 0;
  const adding = (list, make) => async () => {
    server[list].push({ ...make(`test_added_${++additions}`), description: 'A later addition.' });
    await changed();
    return { content: [say('Changed.')] };
  };
  const asker = createAsker(revision);
  const asking = (rounds) => (request) =>
    asker.ask(request, rounds, (answers) => ({ content: [say(`Answered: ${answers}`)] }));
  const tools = {
    test_simple_text: giving(say('Some text.')),
    test_image_content: giving(image),
    test_audio_content: giving({ type: 'audio', mimeType: 'audio/wav', data: BYTES }),
    test_embedded_resource: giving(embedded('test://embedded-resource')),
    test_multiple_content_types: giving(say('Three kinds.'), image, embedded('test://mixed')),
    test_error_handling: () => ({ isError: true, content: [say('It failed.')] }),
    test_tool_with_progress: reportProgress,
    test_tool_with_logging: log,
    test_logging_tool: log,
    test_streaming_elicitation: reportProgress,
    test_missing_capability:
      revision === MODERN ? needSampling : asking(TOOL_QUESTIONS.test_sampling),
    ...Object.fromEntries(
      Object.entries(TOOL_QUESTIONS).map(([name, rounds]) => [name, asking(rounds)]),
    ),
    test_reconnection: giving(say('Still here.')),
    test_custom_headers: giving(say('Mirrored.')),
    json_schema_2020_12_tool: giving(say('Valid.')),
    test_trigger_tool_change: adding('tools', tool),
    test_trigger_prompt_change: adding('prompts', (name) => ({ name })),
  };

  function resultFor(request) {
    const { name, uri, ref, argument, arguments: given } = request.params ?? {};
    switch (request.method) {
      case 'tools/call':
        return tools[name]?.(request);
      case 'prompts/get':
        return name === ASKING_PROMPT
          ? asker.ask(request, PROMPT_QUESTIONS, (answers) => promptOf([say(answers)]))
          : promptOf(PROMPTS[name](given));
      case 'completion/complete':
        return ref.name in PROMPTS && { completion: { values: [`${argument.value}ing`] } };
      case 'resources/read':
        return { contents: [{ uri, ...(RESOURCES[uri] ?? { text: `The data of ${uri}` }) }] };
      default:
        return undefined;
    }
  }

  const server = await startFixture(undefined, {
    revision,
    capabilities: { tools: {}, prompts: {}, resources: {}, completions: {} },
    sessions: revision !== MODERN,
    tools: Object.keys(tools).map((name) =>
      tool(name, SCHEMAS[name] && { inputSchema: SCHEMAS[name] }),
    ),
    prompts: [...Object.keys(PROMPTS), ASKING_PROMPT].map((name) => ({
      name,
      description: `The ${name} prompt.`,
    })),
    resources: Object.keys(RESOURCES).map((uri) => ({ uri, name: uri, description: 'Fixed.' })),
    resourceTemplates: [{ uriTemplate: 'test://template/{id}/data', name: 'data' }],
    async intercept(request, response) {
      if (!request.method) asker.hear(request);
      const result = await resultFor(request);
      const resultType = revision === MODERN ? 'complete' : undefined;
      return result ? request.reply({ resultType, ...result }) : response.writableEnded;
    },
  });
  return server;
}

// What the scenario server asks of its client, and how it asks in each era.
import { createHmac, randomBytes } from 'node:crypto';
import { MODERN } from '../support/fixture-server.js';

const STRING = { type: 'string' };
const OPTIONS = ['option1', 'option2', 'option3'];
const TITLED = [1, 2, 3].map((n) => ({ const: `value${n}`, title: `Option ${n}` }));

const form = (message, properties) => ({
  method: 'elicitation/create',
  params: {
    message,
    requestedSchema: { type: 'object', properties, required: Object.keys(properties) },
  },
});

const NAME = form('What is your name?', { name: STRING });
const CONFIRM = form('Please confirm.', { ok: { type: 'boolean' } });
const ROOTS = { method: 'roots/list', params: {} };
const SAMPLE = {
  method: 'sampling/createMessage',
  params: { messages: [{ role: 'user', content: { type: 'text', text: 'Hi?' } }], maxTokens: 10 },
};
const DEFAULTS = form('Check these.', {
  name: { ...STRING, default: 'John Doe' },
  age: { type: 'integer', default: 30 },
  score: { type: 'number', default: 95.5 },
  status: { ...STRING, enum: ['active', 'inactive', 'pending'], default: 'active' },
  verified: { type: 'boolean', default: true },
});
const ENUMS = form('Choose.', {
  untitledSingle: { ...STRING, enum: OPTIONS },
  titledSingle: { ...STRING, oneOf: TITLED },
  legacyEnum: { ...STRING, enum: ['opt1', 'opt2'], enumNames: ['One', 'Two'] },
  untitledMulti: { type: 'array', items: { ...STRING, enum: OPTIONS } },
  titledMulti: { type: 'array', items: { anyOf: TITLED } },
});

/** The rounds of questions that each tool puts, by their keys. */
export const TOOL_QUESTIONS = {
  test_sampling: [{ answer: SAMPLE }],
  test_elicitation: [{ user: form('Who are you?', { username: STRING, email: STRING }) }],
  test_elicitation_sep1034_defaults: [{ defaults: DEFAULTS }],
  test_elicitation_sep1330_enums: [{ enums: ENUMS }],
  test_input_required_result_elicitation: [{ user_name: NAME }],
  test_input_required_result_request_state: [{ confirm: CONFIRM }],
  test_input_required_result_tampered_state: [{ confirm: CONFIRM }],
  test_input_required_result_multi_round: [
    { step1: NAME },
    { step2: form('What is your favorite color?', { color: STRING }) },
  ],
  test_input_required_result_sampling: [{ answer: SAMPLE }],
  test_input_required_result_capabilities: [{ answer: SAMPLE }],
  test_input_required_result_list_roots: [{ client_roots: ROOTS }],
  test_input_required_result_multiple_inputs: [
    { user_name: NAME, greeting: SAMPLE, client_roots: ROOTS },
  ],
};
export const PROMPT_QUESTIONS = [{ user_context: form('Which context?', { context: STRING }) }];

/** These tools go on only with the state that they gave out. */
const NEEDS_STATE = /_state$|_multi/;

/** The suite accepts any result, so the server gives none until every field has been filled in. */
function isAnswer({ params }, answer) {
  const fields = params.requestedSchema?.required;
  if (!fields) return Boolean(answer?.content ?? answer?.roots);
  return answer?.action === 'accept' && fields.every((field) => field in (answer.content ?? {}));
}

export function createAsker(revision) {
  const secret = randomBytes(32);
  const signed = (text) => `${text}.${createHmac('sha256', secret).update(text).digest('hex')}`;
  const waiting = new Map();
  const addressOf = ({ headers }, id) => `${headers['mcp-session-id']} ${id}`;
  const refuse = (request, why) => void request.fail(-32602, why);

  /** A server of 2026-07-28 asks by its result, and carries earlier answers in a signed state. */
  function askByResult(request, rounds, finish) {
    const { name, inputResponses, requestState } = request.params;
    const kept = requestState?.split('.')[0];
    if (kept !== undefined && signed(kept) !== requestState) {
      return refuse(request, 'The state has been changed.');
    }
    const needsState = NEEDS_STATE.test(name);
    if (needsState && inputResponses && !kept) return refuse(request, 'The state is missing.');
    const earlier = kept && JSON.parse(Buffer.from(kept, 'base64url').toString());
    const answers = { ...inputResponses, ...earlier };
    const taken = {};
    for (const round of rounds) {
      if (!Object.keys(round).every((key) => isAnswer(round[key], answers[key]))) {
        const state = signed(Buffer.from(JSON.stringify(taken)).toString('base64url'));
        const rest = needsState && { requestState: state };
        return { resultType: 'input_required', inputRequests: round, ...rest };
      }
      for (const key of Object.keys(round)) taken[key] = answers[key];
    }
    return finish(JSON.stringify(taken));
  }

  /** An earlier server asks by requests on the call's stream, whose ids are the questions' keys. */
  async function askOnStream(request, rounds, finish) {
    const taken = {};
    for (const [id, question] of rounds.flatMap(Object.entries)) {
      taken[id] = await new Promise((resolve) => {
        waiting.set(addressOf(request, id), resolve);
        request.send({ jsonrpc: '2.0', id, ...question });
      });
      if (!isAnswer(question, taken[id])) return refuse(request, `"${id}" was not answered.`);
    }
    return finish(JSON.stringify(taken));
  }

  return {
    /** Gives the request's result: `finish(answers)` once it has them all, as text. */
    ask: revision === MODERN ? askByResult : askOnStream,

    /** Hands a client's response to the call that waits for it. */
    hear(response) {
      const address = addressOf(response, response.id);
      waiting.get(address)?.(response.result);
      waiting.delete(address);
    },
  };
}

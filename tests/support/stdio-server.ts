/** A stdio MCP server whose tools misbehave on request. It writes its JSON by hand. */
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

export const ODD_JSON =
  '{"z":1.0,"2":-0,"1":"\\u00e9","__proto__":{"a": 1e999},"max":9223372036854775807}';
export const ODD_TOOL = `{"x-odd":${ODD_JSON},"name":"echo","inputSchema":{"type":"object"}}`;

const write = (line) => process.stdout.write(`${line}\n`);
const send = (message) => write(JSON.stringify({ jsonrpc: '2.0', ...message }));
/** The id comes last, as the official SDK has it. */
const answerRaw = (id, result) => write(`{"result":${result},"jsonrpc":"2.0","id":${id}}`);
const answer = (id, result) => answerRaw(id, JSON.stringify({ content: [], ...result }));

const seen = { handshakes: [], cancelled: [] };
const held = new Map();
const asked = new Map();

const TOOLS = {
  state: (id) => answer(id, { ...seen, pid: process.pid, env: process.env, held: held.size }),
  echo: (id, _, line) =>
    answerRaw(id, `{"content":[],"got":${/"arguments":(.*)}}$/.exec(line)[1]}}`),
  hold: (id, params) => held.set(id, params),
  release(id) {
    for (const [each, { arguments: args, _meta }] of held) {
      const params = { progressToken: _meta?.progressToken, progress: 1, message: args.name };
      send({ method: 'notifications/progress', params });
      answer(each, args);
    }
    held.clear();
    answer(id, {});
  },
  ask(id, { arguments: { method = 'elicitation/create' } }) {
    asked.set(`q${id}`, id);
    send({ id: `q${id}`, method, params: { message: 'Which colour?' } });
  },
  change(id) {
    send({ method: 'notifications/message', params: { level: 'info', data: 'private' } });
    send({ method: 'notifications/tools/list_changed' });
    answer(id, {});
  },
  large: (id, { arguments: { bytes } }) => answer(id, { id: 1, text: '"}'.padEnd(bytes, 'x') }),
  garble(id) {
    write('Listening with hunter2');
    answerRaw(id, '{"value":NaN}');
  },
  linger(id) {
    const stay = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1e3); console.log(1)";
    const child = spawn(process.execPath, ['-e', stay]);
    process.on('SIGTERM', () => {});
    child.stdout.once('data', () => answer(id, { pids: [process.pid, child.pid] }));
  },
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  die: () => process.exit(3),
};

function onLine(line) {
  const { id, method, params, result, error } = JSON.parse(line);
  if (method === 'initialize') {
    seen.handshakes.push(params);
    const capabilities = { tools: { listChanged: true }, tasks: {} };
    const serverInfo = { name: 'stdio', version: '1' };
    send({ id, result: { protocolVersion: '2025-11-25', capabilities, serverInfo } });
  } else if (method === 'notifications/cancelled') {
    seen.cancelled.push(held.get(params.requestId)?.arguments.name);
  } else if (method === 'tools/list') answerRaw(id, `{"tools":[${ODD_TOOL}]}`);
  else if (method === 'tools/call') TOOLS[params.name](id, params, line);
  else if (method === undefined) answer(asked.get(id), { reply: result ?? error });
  else if (id !== undefined) send({ id, result: {} });
}

if (process.argv[1] === import.meta.filename) {
  createInterface({ input: process.stdin }).on('line', onLine);
}

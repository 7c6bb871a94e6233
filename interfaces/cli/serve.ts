import { once } from 'node:events';
import { startInstallation } from '../root/installation.js';

type Installation = Awaited<ReturnType<typeof startInstallation>>;

function welcome({ core: { appUrl, settings }, first }: Installation): string {
  const running = `mcp-ledger is running at ${appUrl}\n`;
  if (first === undefined) return running;
  const token = settings.BOOTSTRAP_ADMIN_TOKEN ? '$BOOTSTRAP_ADMIN_TOKEN' : first.token;
  return `${running}
The first admin's management token is shown only this once. In another terminal:

  export MCP_LEDGER_URL=${appUrl}
  export MCP_LEDGER_TOKEN=${token}

Then create a team:

  curl $MCP_LEDGER_URL/api/v1/teams -H "Authorization: Bearer $MCP_LEDGER_TOKEN" \\
    -H "Content-Type: application/json" -d '{"slug": "platform", "name": "Platform"}'
`;
}

/** Resolves at the first request to stop. npm passes a signal on, so one can arrive twice. */
export function stopRequested(): Promise<unknown> {
  const stopping = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stopping.abort());
  return once(stopping.signal, 'abort');
}

export async function serve() {
  const installation = await startInstallation(process.env);
  const stop = stopRequested();
  console.log(welcome(installation));
  await stop;
  await installation.close();
}

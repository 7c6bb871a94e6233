import { once } from 'node:events';
import { startGatewayProcess } from '../root/gateway-process.js';
import { startInstallation } from '../root/installation.js';
import { firstSignInLink } from '../root/sign-in-links.js';
import type { Cli } from './cli.js';
import { explain } from './explain.js';

type Installation = Awaited<ReturnType<typeof startInstallation>>;

async function welcome({ core, first }: Installation) {
  const { appUrl, settings } = core;
  const running = `mcp-ledger is running at ${appUrl}\n`;
  if (first === undefined) return running;
  const token = settings.BOOTSTRAP_ADMIN_TOKEN ? '$BOOTSTRAP_ADMIN_TOKEN' : first.token;
  // Whoever supplies the token wants no secret printed, since the output may be collected.
  const signIn = settings.BOOTSTRAP_ADMIN_TOKEN
    ? 'To sign in with a browser, run "mcp-ledger sign-in-link --host" here.'
    : `Sign in with this link, which works once:\n\n  ${(await firstSignInLink(core, first.admin)).url}`;
  return `${running}
${signIn}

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

export const start = (env: Cli['env']) => startInstallation(env).catch(explain);

export async function serveGateways({ env, terminal }: Cli) {
  const { serving, port, close } = await startGatewayProcess(env).catch(explain);
  const stop = stopRequested();
  terminal.print([`mcp-ledger is running at ${serving.appUrl} (gateways only, on port ${port})`]);
  await stop;
  await close();
}

export async function serve({ env, terminal }: Cli) {
  const installation = await start(env);
  const stop = stopRequested();
  terminal.print((await welcome(installation)).split('\n'));
  await stop;
  await installation.close();
}

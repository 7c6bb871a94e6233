import { startGatewayProcess } from '../../root/gateway-process.js';
import { firstSignInLink, freshSignInLink, startInstallation } from '../../root/installation.js';
import type { Cli } from '../cli.js';
import { stopSignal, untilAborted } from './stop-signal.js';

type Installation = Awaited<ReturnType<typeof startInstallation>>;

const signInWith = ({ url }: { url: string }) =>
  `Sign in with this link, which works once:\n\n  ${url}`;

async function welcome({ core, first }: Installation, env: Cli['env']) {
  const { appUrl, settings } = core;
  const running = `mcp-ledger is running at ${appUrl}\n`;
  if (first === undefined) {
    const link = settings.BOOTSTRAP_ADMIN_TOKEN ? undefined : await freshSignInLink(core);
    return link ? `${running}\nNobody has signed in yet. ${signInWith(link)}\n` : running;
  }
  const token = settings.BOOTSTRAP_ADMIN_TOKEN ? '$BOOTSTRAP_ADMIN_TOKEN' : first.token;
  // Started by npm, the command may be on no PATH, and npx finds it only from this folder.
  const [program, where] = env.npm_command
    ? ['npx mcp-ledger', ', in this folder']
    : ['mcp-ledger', ''];
  // Whoever supplies the token wants no secret printed, since the output may be collected.
  const signIn = settings.BOOTSTRAP_ADMIN_TOKEN
    ? `To sign in with a browser, run "${program} sign-in-link --host" here.`
    : signInWith(await firstSignInLink(core, first.admin));
  return `${running}
${signIn}

The first admin's management token is shown only this once. In another terminal${where}:

  export MCP_LEDGER_URL=${appUrl}
  export MCP_LEDGER_TOKEN=${token}

Then create a team, register a server of yours, approve it and serve it:

  ${program} teams create platform
  ${program} servers add docs https://YOUR-SERVER/mcp --team platform
  ${program} publish docs
  ${program} approve docs
  ${program} gateways create agents --server docs --grant platform
  ${program} keys create laptop

Point an MCP client at ${appUrl}/mcp/agents, with that key as its bearer token.
"${program} import --help" is for the servers that your clients use already, and
"${program} demo" shows it all on samples.
`;
}

export async function serveGateways({ env, terminal }: Cli) {
  const { serving, port, close } = await startGatewayProcess(env);
  const stop = stopSignal();
  terminal.print([`mcp-ledger is running at ${serving.appUrl} (gateways only, on port ${port})`]);
  await untilAborted(stop);
  await close();
}

export async function serve({ env, terminal }: Cli) {
  const installation = await startInstallation(env);
  const stop = stopSignal();
  terminal.print((await welcome(installation, env)).split('\n'));
  await untilAborted(stop);
  await installation.close();
}

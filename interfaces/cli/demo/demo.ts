import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { firstSignInLink, startInstallation } from '../../root/installation.js';
import type { Cli } from '../cli.js';
import { usageError } from '../exit.js';
import { stopSignal, untilAborted } from '../operations/stop-signal.js';
import { fields } from '../output/table.js';
import { indent, paint } from '../output/text.js';
import { addHistory } from './history.js';
import { startSampleHost } from './sample-host.js';
import { createStage, offScript, type Stage } from './stage.js';
import { playStory } from './story.js';

export interface DemoOptions {
  readonly stay?: boolean;
  readonly port?: number;
}

const INTRODUCTION = [
  paint('bold', 'mcp-ledger lets agents see only the MCP definitions that someone has approved.'),
  'This demo starts a real installation and sample servers on this machine, and runs real commands.',
];

async function invite(cli: Cli, stage: Stage, key: string, link: string) {
  const { admin, url, say } = stage;
  stage.scene(
    'Your turn',
    'There are now three more servers, with several releases, calls and an outage behind them.',
  );
  await cli.terminal.progress('Adding history', () => addHistory(stage));
  await stage.run(admin, 'queue');
  say(
    '',
    ...fields({ Console: url, 'Sign in with': link, Gateway: `${url}/mcp/agents`, 'Its key': key }),
    '',
    'For the CLI, in another terminal:',
    ...indent([`export MCP_LEDGER_URL=${url}`, `export MCP_LEDGER_TOKEN=${admin.token}`]),
    '',
    'Ctrl-C stops the demo and removes its data.',
  );
}

/** The demo takes no setting from the environment, so it can never touch a real installation. */
export async function demo(cli: Cli, { stay = false, port = 0 }: DemoOptions) {
  if (cli.json) throw usageError('The demo is for reading, and has no --json.');
  // A terminal that is closed must not leave the folder behind either.
  const interrupted = stopSignal('SIGHUP');
  cli.terminal.print(INTRODUCTION);
  const folder = await mkdtemp(join(tmpdir(), 'mcp-ledger-demo-'));
  const closers = [() => rm(folder, { recursive: true, force: true })];
  try {
    const samples = await startSampleHost();
    closers.unshift(() => samples.close());
    const { core, first, close } = await cli.terminal.progress('Creating the database', () =>
      startInstallation({
        DATA_DIR: join(folder, 'data'),
        PORT: String(port),
        ALLOW_LOOPBACK_SERVERS: 'true',
        HEALTH_CHECK_INTERVAL: stay ? '1m' : '0',
        CALL_SEAL_INTERVAL: '1s',
        LOG_LEVEL: 'error',
      }),
    );
    closers.unshift(close);
    if (first === undefined) throw offScript('its data folder was not empty');
    const stage = createStage(cli, { url: core.appUrl, first, samples, folder, interrupted });
    const { key } = await playStory(stage);
    if (stay) {
      await invite(cli, stage, key, (await firstSignInLink(core, first.admin)).url);
      await untilAborted(interrupted);
    } else {
      const again = cli.env.npm_lifecycle_event === 'demo' ? 'npm run demo --' : 'mcp-ledger demo';
      stage.say('', '', `To explore all this and more in the web console: ${again} --stay`);
    }
  } catch (error) {
    if (!interrupted.aborted) throw error;
    cli.failed = true;
  } finally {
    for (const close of closers) await close();
  }
  cli.terminal.print(["The demo's data has been removed."]);
}

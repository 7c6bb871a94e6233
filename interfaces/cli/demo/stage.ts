import { sep } from 'node:path';
import { createApiClient, type ApiClient } from '../api-client.js';
import type { Cli } from '../cli.js';
import { CliError, EXIT } from '../exit.js';
import { paint, type Line } from '../output/text.js';
import type { SampleHost } from './sample-host.js';

/** A person in the story, with their own management token. */
export interface Actor {
  readonly role: string;
  readonly id: string;
  readonly token: string;
  readonly api: ApiClient;
}

export type Stage = ReturnType<typeof createStage>;

export function createStage(
  cli: Cli,
  setting: {
    readonly url: string;
    readonly first: { readonly admin: string; readonly token: string };
    readonly samples: SampleHost;
    readonly folder: string;
    readonly interrupted: AbortSignal;
  },
) {
  const { url, first, samples, folder, interrupted } = setting;
  const actor = (role: string, id: string, token: string): Actor => ({
    role,
    id,
    token,
    api: createApiClient({ url, token }),
  });
  const admin = actor('admin', first.admin, first.token);
  let scenes = 0;

  function say(...lines: Line[]) {
    interrupted.throwIfAborted();
    cli.terminal.print(lines);
  }

  const echo = (role: string, command: string) =>
    say('', [paint('dim', `${role}$ `), paint('cyan', command)]);

  /** Shows a command line and runs it, as that person would from the demo's folder. */
  async function run({ role, token }: Actor, words: string, ...more: string[]) {
    const args = [...words.split(' '), ...more];
    echo(role, `mcp-ledger ${args.join(' ').replaceAll(folder + sep, '')}`);
    const { TERM, NO_COLOR } = cli.env;
    const env = { TERM, NO_COLOR, MCP_LEDGER_URL: url, MCP_LEDGER_TOKEN: token };
    if ((await cli.run(args, env)) !== EXIT.ok) throw offScript('that command failed');
  }

  return {
    url,
    samples,
    folder,
    admin,
    say,
    echo,
    run,
    scene: (title: string, ...text: Line[]) =>
      say('', '', paint('bold', `${++scenes}. ${title}`), ...text),

    /** Adds a person, who owns a new team. */
    async owner(slug: string, name: string) {
      const person = { name: `${name} lead`, email: `${slug}-lead@example.com` };
      const { id } = await admin.api.post('/people', { body: person });
      await admin.api.post('/teams', { body: { slug, name, owner: id } });
      const { code } = await admin.api.post('/people/{id}/enrolment-code', { id });
      const { token } = await admin.api.post('/enrol', { body: { code } });
      return actor('lead', id, token);
    },
  };
}

/** The demo claims nothing that it has not just seen happen. */
export const offScript = (what: string) =>
  new CliError(EXIT.failed, `The demo stopped, because ${what}.`);

import { concurrently } from '../../../application/concurrently.js';
import { bridgeRemarks } from '../../../domain/import/bridge-command.js';
import {
  planImport,
  remarksOn,
  withVerdicts,
  type Plan,
  type Step,
} from '../../../domain/import/plan.js';
import { Refusal } from '../../../domain/refusal.js';
import type { Refresh } from '../../client/types.js';
import { ApiError } from '../api-client.js';
import type { Cli } from '../cli.js';
import { CliError, EXIT, fileError, usageError } from '../exit.js';
import { readText, WITHHELD } from '../input-file.js';
import { count, indent, paint, type Line } from '../output/text.js';
import { refreshLines } from './server-lines.js';

const REGISTERED_AT_ONCE = 4;

const HINTS: Record<string, string> = {
  slug_taken: 'For another slug, use --only NAME --prefix TEXT.',
  unresolved_variable: 'Export each variable. To give an input, use --input NAME=VARIABLE.',
};

const NEW_KEY_HINT = 'To replace a key: mcp-ledger servers edit SLUG --header NAME < key.txt';

export interface ImportOptions {
  readonly team: string;
  readonly dryRun?: boolean;
  readonly only?: string[];
  readonly prefix?: string;
  readonly input?: string[];
  readonly identityToken?: boolean;
}

type Outcome =
  | { readonly registered: true; readonly refresh: Refresh }
  | { readonly registered: false; readonly error: { code: string; message: string } };

function variablesOf(cli: Cli, pairs: readonly string[] = []) {
  const env = new Map<string, string>();
  for (const [name, value] of Object.entries(cli.env)) {
    if (value && !WITHHELD.test(name)) env.set(name, value);
  }
  const inputs = pairs.map((pair) => {
    const [, name, variable = ''] = /^([^=]+)=(.*)$/.exec(pair) ?? [];
    const value = env.get(variable);
    if (name !== undefined && value !== undefined) return [name, value] as const;
    throw usageError('--input takes NAME=VARIABLE, with the name of a variable that is set.');
  });
  return { env, inputs: new Map(inputs) };
}

async function makePlan(cli: Cli, file: string, options: ImportOptions): Promise<Plan> {
  const { team, only, prefix: slugPrefix, input } = options;
  const variables = variablesOf(cli, input);
  const plan = await readText(cli, file)
    .then((text) => planImport(text, { ...variables, only, slugPrefix }))
    .catch((error: unknown) => {
      if (error instanceof Refusal) throw usageError(`${file}: ${error.message}`);
      throw fileError('read', file, error);
    });
  const servers = [...plan.addresses.values()];
  const preview = await cli.api.post('/teams/{team}/import-preview', { team, body: { servers } });
  return withVerdicts(plan, preview.standings);
}

function stepLines(step: Step): Line[] {
  const entry = step.project === undefined ? step.entry : `${step.entry} (in ${step.project})`;
  switch (step.action) {
    case 'register':
      return [
        [paint('green', 'register  '), `${entry} as ${step.slug}: ${step.url}`],
        ...indent(remarksOn(step), ' '.repeat(12)),
      ];
    case 'keep':
      return [
        [paint('dim', 'keep      '), `${entry}: already registered as ${step.slug}`],
        ...indent(remarksOn(step), ' '.repeat(12)),
      ];
    case 'skip': {
      const { bridge } = step;
      const serving = bridge
        ? ['To serve it over HTTP:', `  ${bridge.command}`, ...bridgeRemarks(bridge)]
        : [];
      return [
        [paint('yellow', 'skip      '), `${entry}: ${step.message}`],
        ...indent(serving, ' '.repeat(12)),
      ];
    }
  }
}

function planLines({ steps }: Plan): Line[] {
  const total = (action: string) => steps.filter((step) => step.action === action).length;
  const hints = steps.flatMap((step) => {
    if (step.action === 'skip') return HINTS[step.reason] ?? [];
    return step.action === 'keep' && step.credentialsLeftOut ? NEW_KEY_HINT : [];
  });
  return [
    ...steps.flatMap(stepLines),
    '',
    `${total('register')} to register, ${total('keep')} already registered, ${total('skip')} skipped.`,
    ...new Set(hints),
  ];
}

/** One server's refusal does not stop the others. Anything else, such as an outage, does. */
async function register(cli: Cli, plan: Plan, { team, identityToken = false }: ImportOptions) {
  const outcomes = new Map<string, Outcome>();
  const registrations = [...plan.registrations.values()];
  const label = () => `Registered ${outcomes.size} of ${registrations.length}`;
  await cli.terminal.progress(label(), (update) =>
    concurrently(registrations, REGISTERED_AT_ONCE, async (registration) => {
      const body = { ...registration, sendIdentityToken: identityToken };
      const outcome = await cli.api.post('/teams/{team}/servers', { team, body }).then(
        ({ refresh }): Outcome => ({ registered: true, refresh }),
        (error: unknown): Outcome => {
          if (!(error instanceof ApiError) || error.exitCode === EXIT.unavailable) throw error;
          return { registered: false, error: { code: error.problem.code, message: error.message } };
        },
      );
      outcomes.set(registration.slug, outcome);
      update(label());
      if (!cli.json) cli.terminal.print(outcomeLines(registration.slug, outcome));
    }),
  );
  return outcomes;
}

const outcomeLines = (slug: string, outcome: Outcome): Line[] =>
  outcome.registered
    ? [`Registered ${slug}.`, ...indent(refreshLines(outcome.refresh, slug))]
    : [[paint('red', `Could not register ${slug}: `), outcome.error.message]];

export async function importFile(cli: Cli, file: string, options: ImportOptions) {
  const plan = await makePlan(cli, file, options);
  const { size } = plan.registrations;
  if (options.dryRun || size === 0) return cli.show({ steps: plan.steps }, () => planLines(plan));
  cli.preview(planLines(plan));
  await cli.confirm(`Register ${count(size, 'server')} in the team ${options.team}?`);
  const outcomes = await register(cli, plan, options).catch((error: unknown) => {
    if (!(error instanceof CliError)) throw error;
    throw new CliError(error.exitCode, error.message, 'Run the same import again to finish it.');
  });
  const steps = plan.steps.map((step) =>
    step.action === 'register' ? { ...step, ...outcomes.get(step.slug) } : step,
  );
  cli.show({ steps }, () => []);
  if ([...outcomes.values()].some(({ registered }) => !registered)) cli.failed = true;
}

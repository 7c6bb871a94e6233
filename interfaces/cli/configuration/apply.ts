import { Refusal } from '../../../domain/refusal.js';
import type { Cli } from '../cli.js';
import { CliError, EXIT, fileError, usageError } from '../exit.js';
import { readText } from '../input-file.js';
import { count, indent } from '../output/text.js';
import { nameOf, planLines, remarkLines } from './plan-lines.js';
import { makePlan } from './plan.js';
import { Problems, type Problem } from './problems.js';
import { sourceOf, type Source } from './source.js';
import type { ApplyOptions, Report, Step } from './step.js';

const MAX_PROBLEMS_SHOWN = 50;

const DONE: Record<string, string> = { create: 'Created', update: 'Updated', delete: 'Deleted' };

/** Says where each problem is, on stderr, and gives them as --json has them. */
function tell(cli: Cli, file: string, source: Source, problems: readonly Problem[]) {
  const located = problems.slice(0, MAX_PROBLEMS_SHOWN).map(source.locate);
  cli.terminal.note(
    located.map(({ at, field, message }) => `${file}, ${at}: ${field && `${field}: `}${message}`),
  );
  return located;
}

async function planOf(cli: Cli, file: string, source: Source, options: ApplyOptions) {
  try {
    const configuration = source.configuration();
    return await cli.terminal.progress('Planning', () => makePlan(cli, configuration, options));
  } catch (error) {
    if (!(error instanceof Problems)) throw error;
    const { problems } = error;
    cli.show({ problems: tell(cli, file, source, problems) }, () => []);
    const code = problems.every(({ isDenied }) => isDenied) ? EXIT.denied : EXIT.invalid;
    const found = count(problems.length, 'problem');
    throw new CliError(code, `${file} has ${found}, so nothing was changed.`);
  }
}

/** A reading alone needs no consent, so a pipeline can replace a key without --yes. */
const needsConsent = ({ action, effects = [] }: Report) =>
  action === 'delete' || effects.some(({ code }) => code !== 'reads_again');

/** Stops at the first failure, so that nothing is deleted unless all that replaces it is there. */
async function carryOut(cli: Cli, steps: readonly Step[]) {
  const reports: Report[] = [];
  let failure: { step: Step; error: CliError | Problems } | undefined;
  for (const step of steps) {
    const { report, run } = step;
    if (run === undefined || failure) {
      reports.push(run ? { ...report, outcome: 'not_started' } : report);
      continue;
    }
    try {
      const shown = (await cli.terminal.progress(`Saving the ${nameOf(report)}`, run)) ?? {};
      reports.push({ ...report, ...shown, outcome: 'done' });
      const remarks = indent(remarkLines({ ...report, warnings: [], ...shown }));
      if (!cli.json) cli.terminal.print([`${DONE[report.action]} ${nameOf(report)}.`, ...remarks]);
    } catch (error) {
      if (!(error instanceof CliError || error instanceof Problems)) throw error;
      reports.push({ ...report, outcome: 'failed' });
      failure = { step, error };
    }
  }
  return { reports, failure };
}

export async function applyFile(cli: Cli, file: string, options: ApplyOptions) {
  const text = await readText(cli, file).catch((error: unknown) => {
    if (error instanceof Refusal) throw usageError(`${file}: ${error.message}`);
    throw fileError('read', file, error);
  });
  const source = sourceOf(text);
  const steps = await planOf(cli, file, source, options);
  const planned = steps.map(({ report }) => report);
  const total = steps.filter(({ run }) => run).length;
  if (options.dryRun || total === 0) return cli.show({ steps: planned }, () => planLines(planned));
  cli.preview(planLines(planned));
  if (planned.some(needsConsent)) await cli.confirm(`Make ${count(total, 'change')}?`);

  const { reports, failure } = await carryOut(cli, steps);
  if (failure === undefined) return cli.show({ steps: reports }, () => []);
  const { step, error } = failure;
  const isOfFile = error instanceof Problems;
  const problems = isOfFile ? error.problems : [{ path: step.path, message: error.message }];
  cli.show({ steps: reports, problems: tell(cli, file, source, problems) }, () => []);
  const done = reports.filter(({ outcome }) => outcome === 'done').length;
  throw new CliError(
    isOfFile ? EXIT.invalid : error.exitCode,
    `Stopped at the ${nameOf(step.report)}, after ${done} of ${count(total, 'change')}.`,
    'When that is put right, run the same command again to finish.',
  );
}

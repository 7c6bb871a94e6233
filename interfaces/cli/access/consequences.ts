import { OUTCOME_HEADINGS, itemLabel } from '../../client/effects.js';
import type { Consequences, Effect, Reason } from '../../client/types.js';
import { ApiError } from '../api-client.js';
import type { Cli } from '../cli.js';
import type { Command } from '../options.js';
import { indent, paint, type Line } from '../output/text.js';

export interface ImpactOptions {
  readonly dryRun?: boolean;
  readonly revokeIssuedKeys?: boolean;
}

const DRY_RUN = [
  '--dry-run',
  'say what this would and would not stop, and change nothing',
] as const;

export const withDryRun = (command: Command) => command.option(...DRY_RUN);

export const withKeyOffer = (command: Command) =>
  withDryRun(command).option(
    '--revoke-issued-keys',
    "also revoke the service accounts' keys that they issued",
  );

export const keysQuery = ({ revokeIssuedKeys }: ImpactOptions) => ({
  revokeIssuedKeys: revokeIssuedKeys ? ('true' as const) : undefined,
});

function effectLines({ code, text, count, items }: Effect, options: ImpactOptions): Line[] {
  const more = count > items.length ? [`and ${count - items.length} more`] : [];
  const offer = options.revokeIssuedKeys
    ? 'They are revoked too, as you asked.'
    : 'To revoke them too, add --revoke-issued-keys.';
  const ofKeys = code === 'issued_keys' ? [paint('bold', offer)] : [];
  return [text, ...indent([...items.map((item) => `- ${itemLabel(item)}`), ...more, ...ofKeys])];
}

export function consequenceLines({ refusal, effects }: Consequences, options: ImpactOptions = {}) {
  if (refusal) return [paint('red', `It would be refused: ${refusal.message}`)];
  return Object.entries(OUTCOME_HEADINGS).flatMap(([outcome, heading]) => {
    const lines = effects
      .filter((effect) => effect.outcome === outcome)
      .flatMap((effect) => effectLines(effect, options));
    return lines.length > 0 ? [paint('bold', `${heading}:`), ...indent(lines)] : [];
  });
}

/**
 * Says what a change will do, on stderr, and then makes it, unless this is a dry run. It goes ahead
 * even if that cannot be said, since taking access away must not wait for the read models.
 */
export async function afterSaying(
  cli: Cli,
  impact: Promise<Consequences>,
  options: ImpactOptions,
  change: () => Promise<void>,
) {
  if (options.dryRun) return cli.show(await impact, (found) => consequenceLines(found, options));
  const found = await impact.catch((error: unknown) => {
    if (!(error instanceof ApiError)) throw error;
    if (error.problem.status >= 500)
      cli.terminal.note([`What this stops is not known: ${error.message}`]);
  });
  if (found && !found.refusal) cli.terminal.note(consequenceLines(found, options));
  return change();
}

export const noteWarnings = (cli: Cli, { warnings }: { warnings: readonly Reason[] }) =>
  cli.terminal.note(warnings.map(({ message }) => paint('yellow', message)));

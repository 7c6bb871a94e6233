import type { Sql } from 'postgres';
import { outcomesOf, problemsOr } from '../../application/ports/findings.js';
import { PROJECTIONS } from '../index.js';
import { projectionStatuses } from './queries.js';

const { ok, warning, failed } = outcomesOf('projections');

/** `maxLagMs` is infinite where nothing can be running, and so nothing confirms a read model. */
export async function checkProjections(sql: Sql, maxLagMs: number) {
  const statuses = await projectionStatuses(sql);
  const outdated = PROJECTIONS.filter(
    ({ name, version }) => !statuses.some((each) => each.name === name && each.version === version),
  );
  const running = statuses.filter(({ state }) => state !== 'halted');
  const stale = running.filter(({ lagSeconds }) => (lagSeconds ?? Infinity) * 1000 > maxLagMs);
  const lag = Math.max(0, ...running.map(({ lagSeconds }) => lagSeconds ?? 0)).toFixed(1);
  const names = (some: readonly { name: string }[]) => some.map(({ name }) => name).join(', ');
  return problemsOr(
    ok(
      maxLagMs === Infinity
        ? 'None has halted. mcp-ledger is not running, so there is no lag to measure.'
        : `All ${statuses.length} held the whole log ${lag} s ago.`,
    ),
    ...statuses.map(
      ({ name, error }) =>
        error !== null &&
        failed(
          `${name} has halted: ${error}`,
          `It is tried again by itself. If its tables are at fault, run "mcp-ledger projections rebuild ${name}".`,
        ),
    ),
    ...statuses.map(
      ({ name, rebuild }) =>
        typeof rebuild?.error === 'string' &&
        warning(
          `The rebuild of ${name} has stopped: ${rebuild.error}`,
          `Mend that, and run "mcp-ledger projections rebuild ${name}" again.`,
        ),
    ),
    stale.length > 0 &&
      failed(
        `Not known to be current for longer than MAX_STALENESS: ${names(stale)}.`,
        'Start a full replica, or read its log if one runs. Gateways answer 503 while ' +
          'approved-catalog or access is among these.',
      ),
    outdated.length > 0 &&
      warning(
        `Not built by this release: ${names(outdated)}.`,
        'Start "mcp-ledger serve" of this release, which builds them.',
      ),
  );
}

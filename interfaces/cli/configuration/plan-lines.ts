import { count, indent, paint, type Line, type Style } from '../output/text.js';
import type { Report } from './step.js';

const STYLES: Record<Report['action'], Style> = {
  create: 'green',
  update: 'yellow',
  delete: 'red',
  keep: 'dim',
  extra: 'dim',
};

export const nameOf = ({ kind, slug }: Report) => `${kind} ${slug}`;

export const remarkLines = ({ waiting = [], warnings = [] }: Report) =>
  [...waiting.map((what) => `Left out for now: ${what}.`), ...warnings].map((text) =>
    paint('yellow', text),
  );

function impactLines({ selectedBy }: Report) {
  const { gateways = [], others = 0 } = selectedBy ?? {};
  const all = [...gateways, ...(others > 0 ? [`${others} not yours to read`] : [])];
  return all.length > 0 ? [`These gateways select it: ${all.join(', ')}.`] : [];
}

function stepLines(report: Report): Line[] {
  const { action, kind, team, changes = [], secrets = [], effects = [] } = report;
  const owner = kind === 'team' ? '' : ` (${team === undefined ? 'platform' : `team ${team}`})`;
  const details = [
    ...changes.map(({ setting, before, after }) => {
      const from = before === undefined ? '' : `${JSON.stringify(before)} → `;
      return `${setting}: ${from}${JSON.stringify(after)}`;
    }),
    ...secrets.map(({ name, env }) => `${name}: set from the variable ${env}`),
    ...effects.map(({ message }) => message),
    ...impactLines(report),
    ...remarkLines(report),
  ];
  if (action === 'keep' && details.length === 0) return [];
  return [
    [paint(STYLES[action], action.padEnd(8)), nameOf(report), owner],
    ...indent(details, ' '.repeat(10)),
  ];
}

export function planLines(reports: readonly Report[]): Line[] {
  const total = (wanted: string) => reports.filter(({ action }) => action === wanted).length;
  const [created, updated, deleted] = [total('create'), total('update'), total('delete')];
  const kept = total('keep');
  const steps = reports.flatMap(stepLines);
  const extra = count(total('extra'), 'is', 'are');
  return [
    ...steps,
    ...(steps.length > 0 ? [''] : []),
    created + updated + deleted === 0
      ? 'Nothing to change.'
      : `${created} to create, ${updated} to update, ${deleted} to delete, ${kept} unchanged.`,
    ...(total('extra') > 0 ? [`${extra} not in the file, and would be deleted by --prune.`] : []),
  ];
}

// Which summaries a period gets.
import type { Field } from './call-columns.js';
import type { Span } from './summaries.js';

const TEAMS = ['gatewayTeam', 'serverTeam'] as const;
const GATEWAY = ['gatewayId', 'gateway', 'gatewayTeam'] as const;
const SERVER = ['serverId', 'server', 'serverTeam'] as const;
const CAPABILITY = [...SERVER, 'kind', 'capability'] as const;
const CALLER = ['callerType', 'callerId'] as const;

/**
 * The sets of fields that calls are counted by, each before those that it contains. The name that
 * a client gave is in none, so nothing that a caller invents makes a cell.
 */
export const SHAPES = (
  [
    [...GATEWAY, ...CAPABILITY, 'fingerprint', ...CALLER, 'credentialId'],
    [...GATEWAY, ...CAPABILITY, 'fingerprint'],
    [...GATEWAY, ...SERVER, 'kind', ...CALLER],
    [...TEAMS, ...CAPABILITY, ...CALLER],
    [...TEAMS, ...CAPABILITY],
    [...GATEWAY, ...SERVER, 'kind'],
    [...TEAMS, 'kind', ...CALLER],
    [...GATEWAY, ...CALLER],
    [...SERVER, ...CALLER],
    [...TEAMS, 'kind'],
    CAPABILITY,
    CALLER,
    SERVER,
    GATEWAY,
  ] satisfies (readonly Field[])[]
).map((shape): Field[] => [...new Set(shape)]);

/** A period needs this many calls: more where its span is not an interval of usage. */
export const LEAST_CALLS: Record<Span, number> = {
  '5 s': 500,
  '1 min': 50,
  '10 min': 500,
  '1 h': 50,
  '6 h': 500,
  '24 h': 50,
};

/** A summary is kept only if it counts this many calls for each of its cells. */
export const CALLS_PER_CELL = 4;

/** A summary's cells must also be this many times fewer than the rows that it would replace. */
export const SAVING = 1.5;

/** The shapes to summarise a period by, given how many cells each of `SHAPES` would have. */
export function worthKeeping(calls: number, cells: readonly number[], callsPerCell: number) {
  const kept = new Map<Field[], number>();
  for (const [index, shape] of SHAPES.entries()) {
    const size = cells[index] ?? calls;
    const isServed = [...kept].some(
      ([wider, its]) => its < size * SAVING && shape.every((field) => wider.includes(field)),
    );
    if (size * callsPerCell <= calls && !isServed) kept.set(shape, size);
  }
  return [...kept.keys()];
}

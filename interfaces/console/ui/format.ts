import { SYSTEM_ACTOR } from '../../../domain/events.js';
const numbers = new Intl.NumberFormat('en');
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const times = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const zones = new Intl.DateTimeFormat(undefined, { timeZoneName: 'short' });
const distances = new Intl.RelativeTimeFormat('en');

const UNITS = [
  ['year', 365 * 86_400_000],
  ['month', 30 * 86_400_000],
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

export const number = (value: number) => numbers.format(value);

export const plural = (count: number, one: string, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

export const capabilityCount = (count: number) => plural(count, 'capability', 'capabilities');

export const date = (at: string) => dates.format(new Date(at));

export const dateTime = (at: string) => times.format(new Date(at));

/** The browser's time zone at a time, or now, such as "UTC" or "GMT+2". */
export const zoneAt = (at?: string) =>
  zones.formatToParts(at ? new Date(at) : undefined).find(({ type }) => type === 'timeZoneName')
    ?.value;

export const zonedTime = (at: string) => `${dateTime(at)} ${zoneAt(at)}`;

/** Formats a time as "3 hours ago" or "in 2 days". */
export function fromNow(at: string) {
  const ms = Date.parse(at) - Date.now();
  const found = UNITS.find(([, size]) => Math.abs(ms) >= size);
  return found ? distances.format(Math.round(ms / found[1]), found[0]) : 'just now';
}

export const duration = (ms: number) =>
  ms < 1000 ? `${Math.round(ms)} ms` : `${number(Math.round(ms / 100) / 10)} s`;

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const classes = (...names: (string | false | undefined)[]) =>
  names.filter(Boolean).join(' ');

export const SYSTEM = { id: SYSTEM_ACTOR, name: 'System' };

export const actorOf = ({ actor, actorName }: { actor: string; actorName?: string | undefined }) =>
  actorName ?? (actor === SYSTEM.id ? SYSTEM.name : actor);

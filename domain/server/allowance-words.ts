// How a server's allowances are said. The console runs this file, so it must not load zod.
import { inMebibytes } from '../bytes.js';
import { isRecord } from '../json/parsed-json.js';
import { allowedIn, ALLOWANCES, type AllowanceName, type Allowances } from './allowances.js';

export const isAllowance = (name: string): name is AllowanceName => Object.hasOwn(ALLOWANCES, name);

/** A setting's value in words, with a line for each parameter or header. They are untrusted text. */
export function valueInWords(name: AllowanceName, value: unknown): string[] {
  if (isRecord(value)) {
    const joint = name === 'query' ? '=' : ': ';
    const entries = Object.entries(value).map(([key, each]) => key + joint + String(each));
    return entries.length > 0 ? entries : ['none'];
  }
  if (typeof value === 'number') {
    return [name === 'maxMessageBytes' ? inMebibytes(value) : `${value} s`];
  }
  if (value === null) return ['the default'];
  return [value === ALLOWANCES[name].off ? 'off' : 'on'];
}

/** Each of `settings` that is on, with its words. */
export const allowancesInWords = (settings: Partial<Allowances>) =>
  allowedIn(settings).map((name) => ({
    name,
    ...ALLOWANCES[name],
    values: valueInWords(name, settings[name]),
  }));

/** A suggested setting and its value, as in "Longest call: 600 s". */
export const suggestionInWords = ({ setting, value }: { setting: string; value: unknown }) =>
  isAllowance(setting)
    ? `${ALLOWANCES[setting].label}: ${valueInWords(setting, value).join()}`
    : `Identity token: ${value ? 'on' : 'off'}`;

/** Why a server went back to review, or waits for one. */
export const reasonInWords = (reason: string) =>
  reason === 'allowances_changed' ? 'what it is allowed has changed' : reason.replaceAll('_', ' ');

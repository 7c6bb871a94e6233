import { MIB } from '../../../../domain/bytes.js';
import { ALLOWANCE_LIMITS, NOTHING_ALLOWED } from '../../../../domain/server/allowances.js';
import type { Server } from '../../api.js';
import { fieldError } from '../../ui/form.js';
import { entriesOf, plainRows } from './rows.js';

const { min, max } = ALLOWANCE_LIMITS.maxMessageBytes;
export const MEBIBYTES = `${min / MIB} to ${max / MIB}`;

/** The allowances that the form holds otherwise than the API does. A size is in MiB. */
export function allowanceValues(server: Server | undefined) {
  const { session, query, headers, maxCallSeconds, maxMessageBytes } = server ?? NOTHING_ALLOWED;
  return {
    session: session === 'per_client',
    query: plainRows('query', query),
    headers: plainRows('header', headers),
    maxCallSeconds: String(maxCallSeconds ?? ''),
    maxMessageBytes: maxMessageBytes === null ? '' : String(maxMessageBytes / MIB),
  };
}

export function allowancesOf(values: ReturnType<typeof allowanceValues>) {
  const [seconds, size] = [values.maxCallSeconds.trim(), values.maxMessageBytes.trim()];
  if (!/^\d*$/.test(seconds)) {
    throw fieldError('maxCallSeconds', 'must be a whole number of seconds, or empty');
  }
  const bytes = Math.round(Number(size) * MIB);
  if (size !== '' && !(bytes >= min && bytes <= max)) {
    throw fieldError('maxMessageBytes', `must be a number from ${MEBIBYTES}, or empty`);
  }
  return {
    session: values.session ? 'per_client' : 'per_call',
    query: entriesOf('query', values.query),
    headers: entriesOf('headers', values.headers),
    maxCallSeconds: seconds === '' ? null : Number(seconds),
    maxMessageBytes: size === '' ? null : bytes,
  } as const;
}

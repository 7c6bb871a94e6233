/** Why a request is turned down, apart from how a transport spells that. */
export type RefusalKind =
  | 'invalid'
  | 'unauthenticated'
  | 'forbidden'
  | 'not_found'
  | 'conflict'
  | 'too_large'
  | 'rate_limited'
  | 'unavailable';

/** A request that the rules turn down. `code` is stable; the message says what to do about it. */
export class Refusal extends Error {
  readonly kind: RefusalKind;
  readonly code: string;
  readonly details: Readonly<Record<string, unknown>>;

  constructor(
    kind: RefusalKind,
    code: string,
    message: string,
    details: Record<string, unknown> = {},
  ) {
    super(message);
    this.name = 'Refusal';
    this.kind = kind;
    this.code = code;
    this.details = details;
  }
}

export const conflict = (code: string, message: string, details?: Record<string, unknown>) =>
  new Refusal('conflict', code, message, details);

export const forbidden = (message: string) => new Refusal('forbidden', 'forbidden', message);

export const notFound = (what: string) =>
  new Refusal('not_found', 'not_found', `There is no such ${what}.`);

/** `field` is a dotted path into the request, as the API reports it. */
export const invalid = (field: string, message: string, code = 'invalid_input') =>
  new Refusal('invalid', code, `${field}: ${message}`, { errors: [{ field, message }] });

export const slugTaken = (slug: string) =>
  conflict('slug_taken', `The slug "${slug}" is taken. Choose another.`);

export const diskFull = (consequence: string) =>
  new Refusal('unavailable', 'storage_unavailable', `The database's disk is full. ${consequence}`, {
    reason: 'disk_full',
  });

/** Gives `value`, or refuses because there is no such `what`. */
export function existing<Value>(value: Value | undefined, what: string): Value {
  if (value === undefined) throw notFound(what);
  return value;
}

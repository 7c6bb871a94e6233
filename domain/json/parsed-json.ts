/** Whether a parsed JSON value is an object. */
export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const isContainer = (value: unknown): value is object =>
  typeof value === 'object' && value !== null;

/** Gives own members only, since a server may name one `constructor` or `__proto__`. */
export const memberOf = (value: unknown, key: string): unknown =>
  isContainer(value) && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;

/** The key that one step of an RFC 6901 JSON Pointer stands for. */
export const pointerKey = (step: string) => step.replaceAll('~1', '/').replaceAll('~0', '~');

export const keysOf = (value: unknown) => (isContainer(value) ? Object.keys(value) : []);

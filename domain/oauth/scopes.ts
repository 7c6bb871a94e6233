export const SCOPE_LIMITS = { count: 100, length: 200 } as const;

/** Asks for a refresh token, where an authorization server lists it. */
export const OFFLINE_ACCESS = 'offline_access';

/** RFC 6749, section 3.3. */
export const isScope = (text: string) =>
  text.length <= SCOPE_LIMITS.length && /^[!#-[\]-~]+$/.test(text);

/** Sorted and distinct, so that equal sets are equal lists. What is no scope is left out. */
export const scopeSet = (scopes: Iterable<string>) => [...new Set(scopes)].filter(isScope).sort();

export const covers = (held: readonly string[], needed: readonly string[]) =>
  needed.every((scope) => held.includes(scope));

/** No scope stands for the authorization server's default access, which could be anything. */
export const isWider = (after: readonly string[], before: readonly string[]) =>
  after.length === 0 ? before.length > 0 : !covers(before, after);

/** A signed-in browser. Times are milliseconds since the epoch. */
export interface Session {
  /** The id is not a secret, so other things can be bound to it. */
  readonly id: string;
  readonly person: string;
  readonly beganAt: number;
  readonly usedAt: number;
}

export interface SessionLimits {
  readonly idleMs: number;
  readonly lifetimeMs: number;
}

export const sessionEnd = ({ beganAt, usedAt }: Session, { idleMs, lifetimeMs }: SessionLimits) =>
  Math.min(usedAt + idleMs, beganAt + lifetimeMs);

/**
 * Browsers send a host's cookies to each of its ports, an MCP client's callback among them. So a
 * session has a second secret, its proof, which pages keep in the storage of their own origin.
 * These are its name there, and in the requests that carry it.
 */
export const PROOF = { name: 'sessionProof', header: 'mcp-ledger-session-proof' } as const;

/** A page sends this with what it reads by itself, which does not keep a session from idling. */
export const UNATTENDED_HEADER = 'mcp-ledger-unattended';

export const MAX_SESSIONS_PER_PERSON = 50;
const MAX_NEXT_LENGTH = 8192;

/**
 * Where a browser may be sent after signing in: `next` if it is a path on this site, or else `/`.
 * Browsers drop tabs and line breaks and read `\` as `/`, so none of those is let through.
 */
export const localPath = (next: unknown): string =>
  typeof next === 'string' && next.length <= MAX_NEXT_LENGTH && /^\/(?!\/)[!-[\]-~]*$/.test(next)
    ? next
    : '/';

/** The key under which a tab's sessionStorage holds the page from which an editor authorized. */
export const AUTHORIZED_FROM = 'authorized-from';

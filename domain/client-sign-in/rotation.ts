import { createHmac } from 'node:crypto';
import { credentialDigest } from '../access/credential.js';

/** A refresh token used again within this time counts as a client's retry, not as a theft. */
export const REPEAT_MS = 30_000;
const MAX_STEPS = 20;

/** A grant's refresh tokens. With a step's salt, its token gives the next; neither does alone. */
export interface Chain {
  readonly current: string;
  /** The latest rotations, oldest first. */
  readonly steps: readonly {
    readonly digest: string;
    readonly salt: string;
    readonly at: number;
  }[];
}

export const newChain = (token: string): Chain => ({ current: credentialDigest(token), steps: [] });

const successor = (token: string, salt: string) =>
  createHmac('sha256', salt).update(token).digest('base64url');

/**
 * The newest token for whoever presents `token`, or nothing if that is a replay. A repeat gets the
 * same token as the first request did, so the chain never forks.
 */
export function rotate(chain: Chain, token: string, salt: string, now: number) {
  const digest = credentialDigest(token);
  // A clock that is set back must not make a replay look like a retry.
  const recent = chain.steps.filter(({ at }) => Math.abs(now - at) < REPEAT_MS);
  if (digest === chain.current) {
    const next = successor(token, salt);
    const steps = [...recent, { digest, salt, at: now }].slice(-MAX_STEPS);
    return { token: next, chain: { ...newChain(next), steps } };
  }
  if (!recent.some((step) => step.digest === digest)) return undefined;
  const since = chain.steps.slice(chain.steps.findIndex((step) => step.digest === digest));
  return { token: since.reduce((each, step) => successor(each, step.salt), token), chain };
}

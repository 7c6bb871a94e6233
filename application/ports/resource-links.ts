import type { Listed } from '../../domain/capability/capability.js';

/** The links that callers were given lately, each under a key and with what gave it. */
export interface ResourceLinks {
  add(keys: readonly string[], callerId: string, giver: Listed): Promise<void>;
  giverOf(key: string): Promise<Listed | undefined>;
}

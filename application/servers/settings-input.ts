import { randomUUID } from 'node:crypto';
import { urlProblem } from '../../domain/address/server-url.js';
import { invalid, Refusal } from '../../domain/refusal.js';
import type { ServerAuth, ServerSettings } from '../../domain/server/settings.js';
import type { Services } from '../services.js';
import { secretOwner } from './target.js';

export type AuthInput =
  | { readonly mode: 'none' }
  /** Without a value, the stored one is kept. */
  | { readonly mode: 'header'; readonly name: string; readonly value?: string | undefined };

/** Settings as an editor enters them: with the secret itself, where events hold a reference. */
export type SettingsInput = Partial<Omit<ServerSettings, 'auth'>> & {
  readonly auth?: AuthInput | undefined;
};

export function requireAllowedUrl({ addressPolicy }: Services, url: string) {
  const problem = urlProblem(url, addressPolicy());
  if (problem) throw invalid('url', problem.message, problem.code);
}

/** `secretId` is where a newly entered value is stored. */
export function resolveAuth(input: AuthInput, secretId: string, current?: ServerAuth): ServerAuth {
  if (input.mode === 'none') return input;
  if (input.value) return { mode: 'header', name: input.name, secretId };
  if (current?.mode === 'header') return { ...current, name: input.name };
  throw invalid('auth.value', 'is required, as no value is stored yet');
}

/**
 * Stores an entered header value before `write` records the event that refers to it. It is erased
 * again after a refusal, but kept after any other failure, when the event may have been written.
 */
export async function withSecret<Result>(
  { secrets }: Services,
  serverId: string,
  auth: AuthInput | undefined,
  write: (secretId: string) => Promise<Result>,
): Promise<Result> {
  const secretId = randomUUID();
  if (auth?.mode !== 'header' || !auth.value) return write(secretId);
  await secrets.save(secretOwner(serverId), secretId, auth.value);
  try {
    return await write(secretId);
  } catch (error) {
    if (error instanceof Refusal) await secrets.erase(secretOwner(serverId), secretId);
    throw error;
  }
}

/** Erases the value that `before` referred to, unless `after` still does. */
export async function eraseReplacedSecret(
  { secrets }: Services,
  serverId: string,
  before: ServerAuth,
  after?: ServerAuth,
) {
  if (before.mode !== 'header') return;
  if (after?.mode === 'header' && after.secretId === before.secretId) return;
  await secrets.erase(secretOwner(serverId), before.secretId);
}

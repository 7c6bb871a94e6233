import { z } from 'zod';
import { urlProblem } from '../../domain/address/server-url.js';
import { label, slug, text } from '../../domain/fields.js';
import { refuseTwoCredentials } from '../../domain/oauth/edits.js';
import { scopeSet } from '../../domain/oauth/scopes.js';
import { invalid } from '../../domain/refusal.js';
import { settingsSchema } from '../../domain/server/events.js';
import {
  HEADER_LIMITS,
  headerNameProblem,
  headerValueProblem,
} from '../../domain/server/header-rules.js';
import type { Server } from '../../domain/server/server.js';
import {
  SERVER_LIMITS,
  type ServerAuth,
  type ServerSettings,
} from '../../domain/server/settings.js';
import { oauthInput, userAuthorizationInput } from '../oauth/input.js';
import { prepareOAuth, type Preparation } from '../oauth/prepare-oauth.js';
import type { Services } from '../services.js';

const unless = (problem: (value: string) => string | undefined) =>
  z.superRefine((value: string, context) => {
    const message = problem(value);
    if (message) context.addIssue(message);
  });

const authInput = z.discriminatedUnion('mode', [
  z.strictObject({ mode: z.literal('none') }),
  z.strictObject({
    mode: z.literal('header'),
    name: z.string().trim().max(HEADER_LIMITS.name).check(unless(headerNameProblem)),
    value: z
      .string()
      .trim()
      .max(HEADER_LIMITS.value)
      .check(unless(headerValueProblem))
      .optional()
      .describe('Never shown again. Leave it out of an edit to keep the stored one.'),
  }),
  oauthInput,
]);

const { timeoutSeconds } = SERVER_LIMITS;

/** Settings are entered as they are stored, but for these, which have rules or another form. */
const settings = z.strictObject({
  ...settingsSchema.shape,
  name: label(SERVER_LIMITS.name),
  url: z.string().trim(),
  description: text(SERVER_LIMITS.description),
  timeoutSeconds: z.int().min(timeoutSeconds.min).max(timeoutSeconds.max),
  auth: authInput,
  userAuthorization: userAuthorizationInput,
});

export const editInput = settings.partial();
export const registrationInput = editInput.extend({
  name: settings.shape.name,
  url: settings.shape.url,
  slug,
});

type AuthInput = z.output<typeof authInput>;

/** Settings as an editor enters them: with the secret itself, where events hold a reference. */
export type SettingsInput = z.output<typeof editInput>;

type Saving = Pick<Preparation, 'url' | 'secretId' | 'isPreview'>;

function requireAllowedUrl({ addressPolicy }: Services, url: string) {
  const problem = urlProblem(url, addressPolicy());
  if (problem) throw invalid('url', problem.message, problem.code);
}

function resolveRequirement({ authority }: Services, input: SettingsInput['userAuthorization']) {
  if (!input) return input;
  const { provider, scopes } = input;
  const providerId = authority.latest().providers.get(provider)?.id;
  if (providerId !== undefined) return { provider, providerId, scopes: scopeSet(scopes) };
  throw invalid('userAuthorization.provider', 'is not the slug of a provider');
}

async function resolveAuth(
  services: Services,
  input: AuthInput | undefined,
  saving: Saving,
  current: ServerAuth | undefined,
): Promise<{ auth: ServerAuth | undefined; secret?: string | undefined }> {
  if (input === undefined || input.mode === 'none') return { auth: input };
  if (input.mode === 'oauth') {
    const stored = current?.mode === 'oauth' ? current : undefined;
    return prepareOAuth(services, input, { ...saving, current: stored });
  }
  const { name, value: secret } = input;
  if (secret) return { auth: { mode: 'header', name, secretId: saving.secretId }, secret };
  if (current?.mode === 'header') return { auth: { ...current, name } };
  throw invalid('auth.value', 'is required, as no value is stored yet');
}

/**
 * Turns what was entered into settings, and a `secret` to store under `secretId`. For OAuth this
 * asks the server, as it does when an OAuth server's URL changes.
 */
export async function resolveSettings(
  services: Services,
  input: SettingsInput,
  saving: Saving,
  current?: Server,
): Promise<{ wanted: Partial<ServerSettings>; secret: string | undefined }> {
  const isMoved = saving.url !== current?.url;
  if (isMoved) requireAllowedUrl(services, saving.url);
  const userAuthorization = resolveRequirement(services, input.userAuthorization);
  const isRediscovered = isMoved && current?.auth.mode === 'oauth';
  const entered = input.auth ?? (isRediscovered ? ({ mode: 'oauth' } as const) : undefined);
  // The decision checks this too, but by then a client would have been registered.
  const required = userAuthorization === undefined ? current?.userAuthorization : userAuthorization;
  refuseTwoCredentials(entered?.mode, required);
  const { auth, secret } = await resolveAuth(services, entered, saving, current?.auth);
  return { wanted: { ...input, auth, userAuthorization }, secret };
}

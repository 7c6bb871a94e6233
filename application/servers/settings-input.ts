import { z } from 'zod';
import { MAX_URL_LENGTH, urlProblem } from '../../domain/address/server-url.js';
import { label, slug, text } from '../../domain/fields.js';
import { refuseTwoCredentials } from '../../domain/oauth/edits.js';
import { scopeSet } from '../../domain/oauth/scopes.js';
import { invalid } from '../../domain/refusal.js';
import { ALLOWANCE_LIMITS, ALLOWANCES } from '../../domain/server/allowances.js';
import { settingsSchema } from '../../domain/server/events.js';
import {
  HEADER_LIMITS,
  headerNameProblem,
  headerValueProblem,
  namesCredential,
} from '../../domain/server/header-rules.js';
import { refuseValueAtNewOrigin } from '../../domain/server/registering.js';
import type { Server } from '../../domain/server/server.js';
import {
  placeKey,
  SECRET_SEPARATOR,
  secretPlaces,
  SERVER_LIMITS,
  type SecretPlace,
  type ServerAuth,
  type ServerSettings,
} from '../../domain/server/settings.js';
import { oauthInput, userAuthorizationInput } from '../oauth/input.js';
import { prepareOAuth, type Preparation } from '../oauth/prepare-oauth.js';
import type { Services } from '../services.js';
import { headerValueOf } from './target.js';

const unless = (problem: (value: string) => string | undefined) =>
  z.superRefine((value: string, context) => {
    const message = problem(value);
    if (message) context.addIssue(message);
  });

const { entries, maxCallSeconds, maxMessageBytes } = ALLOWANCE_LIMITS;
const TOO_MANY = `must have at most ${entries} entries`;

const headerValue = z.string().trim().max(HEADER_LIMITS.value).check(unless(headerValueProblem));

function nameProblem(place: SecretPlace) {
  if (place.in !== 'query') return headerNameProblem(place.name);
  return /^[!-~]+$/.test(place.name) ? undefined : 'must be printable ASCII, with no space';
}

/** The first thing that is wrong with the name of each of `places`. */
function nameProblems(places: readonly SecretPlace[]) {
  const keys = places.map(placeKey);
  return places.map((place, index) =>
    keys.indexOf(placeKey(place)) < index ? 'repeats an earlier name' : nameProblem(place),
  );
}

export const secretInput = z.strictObject({
  name: z.string().trim().max(HEADER_LIMITS.name),
  in: z.enum(['header', 'query']).optional().describe('Where it goes. A header, if left out.'),
  value: headerValue
    .optional()
    .describe('Never shown again. Leave it out of an edit to keep the stored one.'),
});

export const headerInput = z
  .strictObject({
    mode: z.literal('header'),
    ...secretInput.shape,
    more: z
      .array(secretInput)
      .max(entries - 1, TOO_MANY)
      .optional()
      .describe('Further secrets. An edit of `auth` that leaves one out erases it.'),
  })
  .superRefine((auth, context) => {
    for (const [index, message] of nameProblems(secretPlaces(auth).slice(0, entries)).entries()) {
      const path = index === 0 ? ['name'] : ['more', index - 1, 'name'];
      if (message) context.addIssue({ code: 'custom', message, path });
    }
  });

const authInput = z.discriminatedUnion('mode', [
  z.strictObject({ mode: z.literal('none') }),
  headerInput,
  oauthInput,
]);

const plainValues = (where: SecretPlace['in'], value: z.ZodType<string, string>) =>
  z.record(z.string().max(HEADER_LIMITS.name), value).superRefine((given, context) => {
    const names = Object.keys(given);
    if (names.length > entries) return context.addIssue(TOO_MANY);
    const problems = nameProblems(names.map((name) => ({ name, in: where })));
    for (const [index, name] of names.entries()) {
      const message = namesCredential(name)
        ? 'names a credential, which would stay in the log: put it in the authentication'
        : problems[index];
      if (message) context.addIssue({ code: 'custom', message, path: [name] });
    }
  });

const between = ({ min, max }: { min: number; max: number }) => z.int().min(min).max(max);

/** Settings are entered as they are stored, but for these, which have rules or another form. */
const settings = z.strictObject({
  ...settingsSchema.shape,
  name: label(SERVER_LIMITS.name),
  url: z.string().trim(),
  description: text(SERVER_LIMITS.description),
  timeoutSeconds: between(SERVER_LIMITS.timeoutSeconds),
  auth: authInput,
  userAuthorization: userAuthorizationInput,
  query: plainValues('query', text(MAX_URL_LENGTH)).describe(ALLOWANCES.query.about),
  headers: plainValues('header', headerValue).describe(ALLOWANCES.headers.about),
  maxCallSeconds: between(maxCallSeconds).nullable().describe(ALLOWANCES.maxCallSeconds.about),
  maxMessageBytes: between(maxMessageBytes).nullable().describe(ALLOWANCES.maxMessageBytes.about),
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

const storedPlace = ({ name, in: where }: SecretPlace) =>
  where === 'query' ? { name, in: where } : { name };

/** A value that is left out is the stored one of that name. An only secret may also be renamed. */
async function resolveSecrets(
  { secrets }: Services,
  input: z.output<typeof headerInput>,
  saving: Saving,
  server: Server | undefined,
): Promise<{ auth: ServerAuth; secret?: string }> {
  const given = secretPlaces<z.output<typeof secretInput>>(input);
  const more = given.slice(1).map(storedPlace);
  const auth = { mode: input.mode, ...storedPlace(input), ...(more.length > 0 && { more }) };
  const current = server?.auth.mode === 'header' ? server.auth : undefined;
  const had = current ? secretPlaces(current).map(placeKey) : [];
  const isOnly = given.length === 1 && had.length === 1;
  const sources = given.map((place) => (isOnly ? 0 : had.indexOf(placeKey(place))));
  const keepsAll = given.every(({ value }, index) => !value && sources[index] === index);
  if (current && keepsAll && had.length === given.length) {
    return { auth: { ...auth, secretId: current.secretId } };
  }
  const keepsAny = server && current && given.some(({ value }) => !value);
  if (keepsAny) refuseValueAtNewOrigin(server, saving.url);
  const stored = keepsAny ? (await headerValueOf(secrets, server))?.split(SECRET_SEPARATOR) : [];
  const values = given.map(({ value }, index) => {
    const kept = value || stored?.[sources[index] ?? -1];
    if (kept) return kept;
    const field = index === 0 ? 'auth.value' : `auth.more.${index - 1}.value`;
    throw invalid(field, 'is required, as no value is stored yet');
  });
  return { auth: { ...auth, secretId: saving.secretId }, secret: values.join(SECRET_SEPARATOR) };
}

async function resolveAuth(
  services: Services,
  input: AuthInput | undefined,
  saving: Saving,
  server: Server | undefined,
): Promise<{ auth: ServerAuth | undefined; secret?: string | undefined }> {
  if (input === undefined || input.mode === 'none') return { auth: input };
  if (input.mode === 'header') return resolveSecrets(services, input, saving, server);
  const current = server?.auth.mode === 'oauth' ? server.auth : undefined;
  return prepareOAuth(services, input, { ...saving, current });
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
  const { auth, secret } = await resolveAuth(services, entered, saving, current);
  return { wanted: { ...input, auth, userAuthorization }, secret };
}

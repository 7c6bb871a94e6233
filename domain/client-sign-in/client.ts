import { z } from 'zod';
import { displayName } from '../sign-in/claims.js';
import { oauthError } from './oauth-error.js';
import { destinationOf } from './redirect-uri.js';

export const MAX_METADATA_BYTES = 16 * 1024;
const MAX_REDIRECT_URIS = 20;
const MAX_CLIENT_ID_LENGTH = 500;

export const AUTH_METHODS = ['none', 'client_secret_basic', 'client_secret_post'] as const;
export const GRANT_TYPES = ['authorization_code', 'refresh_token'];

export interface Client {
  readonly id: string;
  /** The name that the client gives itself, which nobody has checked. */
  readonly name: string;
  readonly redirectUris: readonly string[];
}

const including = (value: string) =>
  z
    .array(z.string())
    .refine((list) => list.includes(value), `must include ${value}`)
    .nullish();

const metadata = z.object({
  client_name: z.unknown().optional(),
  redirect_uris: z.array(z.string()).min(1).max(MAX_REDIRECT_URIS),
  grant_types: including('authorization_code'),
  response_types: including('code'),
});

function read<Schema extends z.ZodType<z.output<typeof metadata>>>(schema: Schema, json: unknown) {
  const { data, error } = schema.safeParse(json);
  if (error) {
    const [issue] = error.issues;
    const what = issue?.path.join('.') || 'it must be a JSON object';
    throw oauthError(
      'invalid_client_metadata',
      `The client's metadata is not valid: ${what} (${issue?.message}).`,
    );
  }
  // Clients list addresses for every way in which they run. One that is unsafe is left out.
  const redirectUris = data.redirect_uris.filter((uri) => destinationOf(uri));
  if (redirectUris.length === 0) {
    throw oauthError(
      'invalid_redirect_uri',
      "A redirect URI must be https, http on loopback or of an app's own scheme, with no fragment.",
    );
  }
  return { data, name: displayName(data.client_name) ?? 'Unnamed client', redirectUris };
}

const registration = metadata.extend({
  token_endpoint_auth_method: z.enum(AUTH_METHODS).nullish(),
});

/** RFC 7591, section 2. Whatever else a client sends is ignored, and not stored. */
export function readRegistration(json: unknown) {
  const { data, name, redirectUris } = read(registration, json);
  const authMethod = data.token_endpoint_auth_method ?? 'client_secret_basic';
  return { name, redirectUris, authMethod };
}

/** Whether `id` is meant as the address of a metadata document. Registered ids are UUIDs. */
export const isDocumentId = (id: string) => /^https?:/.test(id);

/** The normal form rules out dot segments, and a host that reads as one and resolves as another. */
export function requireDocumentAddress(id: string, allowHttp: boolean) {
  const url = id.length <= MAX_CLIENT_ID_LENGTH ? URL.parse(id) : null;
  const isPlain = url && id === url.origin + url.pathname + url.search && url.pathname !== '/';
  if (isPlain && (url.protocol === 'https:' || allowHttp)) return;
  throw oauthError(
    'invalid_client',
    "The client's id must be an https address with a path, in normal form and with no fragment.",
  );
}

/** A document is public, so it can hold no secret; signed assertions are not supported. */
export function readDocument(id: string, json: unknown): Client {
  const document = metadata
    .extend({
      client_id: z.literal(id, 'must be the address of the document'),
      client_name: z.string(),
      client_secret: z.undefined('must not be in a public document').optional(),
      token_endpoint_auth_method: z.string().nullish(),
      token_endpoint_auth_methods_supported: z.array(z.string()).nullish(),
    })
    .refine(
      (given) =>
        (given.token_endpoint_auth_method ?? 'none') === 'none' ||
        given.token_endpoint_auth_methods_supported?.includes('none'),
      { path: ['token_endpoint_auth_method'], error: 'only none is supported' },
    );
  const { name, redirectUris } = read(document, json);
  return { id, name, redirectUris };
}

import { z } from 'zod';
import { FAILURE_CODES } from '../../../domain/health/failure.js';
import { DETECTION_LABELS, type DetectionResult } from '../../../domain/oauth/discovery.js';
import { FLAW_CODES, isEndpointUrl } from '../../../domain/oauth/metadata.js';
import { LAPSES, type Lapse } from '../../../domain/oauth/reader.js';
import { isScope, SCOPE_LIMITS } from '../../../domain/oauth/scopes.js';
import {
  CLIENT_LIMITS,
  CLIENT_SOURCES,
  isPrintable,
  TOKEN_METHODS,
} from '../../../domain/oauth/settings.js';
import { component, name, slug, time } from '../fields.js';

const printable = (max: number) =>
  z.string().trim().max(max).refine(isPrintable, 'must be printable ASCII on one line');

const clientId = printable(CLIENT_LIMITS.id).min(1, "can't be empty");
const clientSecret = printable(CLIENT_LIMITS.secret)
  .optional()
  .describe('Never shown again. Leave it out of an edit to keep the stored one.');
const tokenMethod = z.enum(TOKEN_METHODS);
const words = z.array(z.string()).readonly();

const scopes = z
  .array(z.string().trim().refine(isScope, 'must be one scope, without spaces or quotes'))
  .max(SCOPE_LIMITS.count);

const endpointUrl = z
  .string()
  .trim()
  .refine(isEndpointUrl, 'must be a full https URL, with no password, fragment or space');

export const oauthInput = z.strictObject({
  mode: z.literal('oauth'),
  client: z
    .discriminatedUnion('source', [
      z.strictObject({ source: z.literal('metadata_document') }),
      z.strictObject({
        source: z.literal('registration'),
        renew: z.boolean().optional().describe('Replace the registered client.'),
      }),
      z.strictObject({ source: z.literal('provider'), provider: slug }),
      z.strictObject({
        source: z.literal('entered'),
        clientId,
        clientSecret,
        tokenMethod: tokenMethod.optional(),
      }),
    ])
    .optional()
    .describe('By default the present client, or else an automatic one.'),
  scopes: scopes
    .optional()
    .describe("By default the present or suggested ones. None is the issuer's default access."),
  allowUnlistedScopes: z.boolean().optional(),
  sendResourceIndicator: z.boolean().optional(),
});

export const userAuthorizationInput = z
  .strictObject({ provider: slug, scopes: scopes.default([]) })
  .nullable()
  .describe("Each call must carry the caller's token at this provider.");

const endpoints = {
  authorizationUrl: z.string(),
  tokenUrl: z.string(),
  revocationUrl: z.string().optional(),
};

const secretSet = z.boolean().describe('False if none is stored or can be decrypted.');

export const oauthSchema = z.object({
  mode: z.literal('oauth'),
  authorizationServer: z.object({ issuer: z.string(), ...endpoints }),
  client: z.object({
    source: z.enum(CLIENT_SOURCES),
    provider: z.string().optional(),
    clientId: z.string().optional(),
    tokenMethod: tokenMethod.optional(),
    secretSet,
  }),
  scopes: words,
  sendResourceIndicator: z.boolean(),
  resource: z.string(),
  callbackUrl: z.string(),
});

/** What a server's own fields say about people's connections to it. */
export const signInFields = {
  userAuthorization: z.object({ provider: z.string(), scopes: words }).nullable(),
  reader: z
    .object({ person: z.string(), name: z.string().optional(), driftWatch: z.boolean() })
    .optional()
    .describe("As whom an OAuth server's capabilities are read."),
  readerLapse: z
    .object({ code: z.enum(Object.keys(LAPSES) as Lapse[]), message: z.string() })
    .optional()
    .describe('Set while an OAuth server needs an editor to authorize.'),
  connections: z.number().optional().describe('How many people have signed in.'),
  callHeaders: z
    .array(z.object({ name: z.string(), carries: z.string() }))
    .describe('The credentials that each call carries.'),
};

export const detectionSchema = component('Detection', {
  result: z.enum(Object.keys(DETECTION_LABELS) as DetectionResult[]),
  label: z.string(),
  problem: z
    .object({ code: z.enum([...FLAW_CODES, ...FAILURE_CODES]), message: z.string() })
    .optional(),
  suggestedUrl: z.string().optional().describe("The server's own form of its URL."),
  authorizationServer: z
    .object({
      issuer: z.string(),
      ...endpoints,
      registrationUrl: z.string().optional(),
      pkceS256: z.literal(true),
      tokenMethods: z.array(tokenMethod).readonly(),
    })
    .optional(),
  resource: z.string().optional(),
  supportedScopes: words.optional(),
  suggestedScopes: words.optional(),
  clientOptions: z
    .array(
      z.object({
        source: z.enum(CLIENT_SOURCES),
        provider: z.string().optional(),
        name: z.string().optional(),
      }),
    )
    .optional(),
  callbackUrl: z.string(),
  requests: z
    .array(
      z.object({
        method: z.string(),
        url: z.string(),
        status: z.number().optional(),
        error: z.object({ code: z.enum(FAILURE_CODES), message: z.string() }).optional(),
      }),
    )
    .readonly(),
});

export const consentLinkSchema = z
  .object({ url: z.string(), expiresAt: time })
  .meta({ id: 'ConsentLink', description: "Works once, in the caller's signed-in browser." });

export const connectionSchema = component('Connection', {
  id: z.string(),
  server: z.string(),
  serverName: z.string(),
  team: z.string(),
  provider: z.string().optional(),
  authorizationServer: z.string(),
  scopes: words,
  connectedAt: time,
  usable: z.boolean().describe('False if the next call will ask for consent.'),
  readsServer: z.boolean().describe("The server's capabilities are read with it."),
});

const providerSettings = z.strictObject({
  name,
  authorizationUrl: endpointUrl,
  tokenUrl: endpointUrl,
  revocationUrl: endpointUrl.nullish(),
  issuer: endpointUrl.nullish().describe('Compared with the `iss` of an answer.'),
  sendsIssuer: z.boolean().optional().describe('Refuse an answer that has no `iss`.'),
  clientId,
  clientSecret,
  tokenMethod: tokenMethod.optional(),
});

export const providerInput = providerSettings.extend({ slug });
export const providerEdit = providerSettings.partial();

export const providerSchema = component('Provider', {
  slug: z.string(),
  name: z.string(),
  ...endpoints,
  issuer: z.string().optional(),
  sendsIssuer: z.boolean(),
  clientId: z.string(),
  tokenMethod,
  secretSet,
  callbackUrl: z.string(),
  servers: words.describe('Those that use it, of those that the caller may read.'),
});

import { z } from 'zod';
import { CAPABILITY_KINDS } from '../capability/capability.js';
import { eventType, factLog, type EventOf, type Shape } from '../events.js';
import { CHECK_TRIGGERS, failureSchema } from '../health/check.js';
import { oauthAuthSchema, readerSchema, userAuthorizationSchema } from '../oauth/settings.js';
import { ALLOWANCE_NAMES, SESSION_MODES } from './allowances.js';

const secretPlace = z.object({ name: z.string(), in: z.literal('query').optional() });

/** The settings that every registration has recorded. Add none here: earlier events lack it. */
const firstSettings = z.object({
  name: z.string(),
  description: z.string(),
  url: z.string(),
  timeoutSeconds: z.number(),
  enabled: z.boolean(),
  sendIdentityToken: z.boolean(),
  driftWatch: z.boolean(),
  auth: z.discriminatedUnion('mode', [
    z.object({ mode: z.literal('none') }),
    // The values are kept encrypted outside the log. Entering one again makes a new `secretId`.
    z.object({
      mode: z.literal('header'),
      ...secretPlace.shape,
      secretId: z.string(),
      more: z.array(secretPlace).optional(),
    }),
    oauthAuthSchema,
  ]),
  userAuthorization: userAuthorizationSchema.nullable(),
});

/**
 * All that an editor can change. The type, the events and the API's schemas derive from this. A new
 * setting goes here and into `SERVER_DEFAULTS`. Rules for input belong to the API alone.
 */
export const settingsSchema = z.object({
  ...firstSettings.shape,
  session: z.enum(SESSION_MODES),
  elicitation: z.boolean(),
  instructions: z.boolean(),
  apps: z.boolean(),
  resourceLinks: z.boolean(),
  query: z.record(z.string(), z.string()),
  headers: z.record(z.string(), z.string()),
  maxCallSeconds: z.number().nullable(),
  maxMessageBytes: z.number().nullable(),
});

/** Whether the first release, which passes over these fields, would call the server wrongly. */
const hasLaterSettings = (settings: Partial<Shape<typeof settingsSchema>>) =>
  ALLOWANCE_NAMES.some((name) => name in settings) ||
  (settings.auth?.mode === 'header' && (settings.auth.in ?? settings.auth.more) !== undefined);

const registered = z.object({
  serverId: z.string(),
  slug: z.string(),
  team: z.string(),
  settings: settingsSchema.partial().extend(firstSettings.shape),
});

const kind = z.enum(CAPABILITY_KINDS);
export const capabilityRefSchema = z.object({ kind, name: z.string() });

/** A capability exactly as a reviewer saw it. */
const reviewed = capabilityRefSchema.extend({ fingerprint: z.string() });
export type Reviewed = Shape<typeof reviewed>;

/** Some of the edits that lead from a capability's approved text to this one, by id. */
const edited = z.object({ capabilities: z.array(reviewed.extend({ edits: z.array(z.string()) })) });

const listed = reviewed.extend({ invalid: z.string().optional() });

/** What a refresh found, counted against the reading before it. */
export const reportSchema = z.object({
  listed: z.number(),
  added: z.number(),
  changed: z.number(),
  gone: z.number(),
  skipped: z.number(),
  skips: z.array(z.object({ kind, reason: z.string(), count: z.number() })).readonly(),
  warnings: z.array(z.string()).readonly(),
  readAs: z.string().optional().meta({ description: 'As whom an OAuth server was read.' }),
  /** Set when the reading before was made as somebody else, who may be shown other capabilities. */
  readerChanged: z.literal(true).optional(),
});
export type RefreshReport = Shape<typeof reportSchema>;

/** The signs of a change for which a gateway has a server read. */
export const SIGNS = ['list_changed', 'new_version'] as const;

const trigger = z.enum([...CHECK_TRIGGERS, ...SIGNS]);
export type RefreshTrigger = Shape<typeof trigger>;

const reviewReason = z.enum([
  'url_changed',
  'oauth_added',
  'authorization_server_changed',
  'scopes_widened',
  'provider_required',
  'allowances_changed',
]);
export type ReviewReason = Shape<typeof reviewReason>;

export const SERVER_EVENTS = {
  ServerRegistered: eventType(1, registered, {
    neededBy: ({ settings }) => hasLaterSettings(settings),
  }),
  /** Holds only the settings that differ. */
  SettingsChanged: eventType(1, settingsSchema.partial(), { neededBy: hasLaterSettings }),
  ServerDeleted: eventType(1, z.object({})),
  ReaderChanged: eventType(1, readerSchema),
  /** People's connections end, the reader's among them. */
  EveryoneSignedOut: eventType(1, z.object({})),

  CapabilityAdded: eventType(1, listed),
  /**
   * With a `cause` the fingerprint stays and only `invalid` is new: the rules of validity were
   * corrected, or the server lists something else that is not recorded yet. A reader that knows no
   * `cause` still serves the right things, which is why these are not types of their own.
   */
  CapabilityChanged: eventType(
    1,
    listed.extend({ cause: z.enum(['rejudged', 'outdated']).optional() }),
  ),
  /** Stands for more `CapabilityChanged` events with the cause `outdated` than fit one append. */
  CapabilitiesOutdated: eventType(
    2,
    z.object({ definitions: z.array(reviewed.omit({ name: true })) }),
  ),
  CapabilityGone: eventType(1, capabilityRefSchema),
  RefreshCompleted: eventType(
    1,
    reportSchema.extend({
      trigger,
      startedAt: z.string(),
      /** The settings that are off, and of whose use the reading saw signs. */
      signs: z.array(z.string()).optional(),
    }),
  ),
  RefreshFailed: eventType(1, z.object({ trigger, error: failureSchema })),

  PublicationRequested: eventType(1, z.object({})),
  /**
   * Approves those listed capabilities whose fingerprints it names. `leftOut` counts the rejected
   * ones, which the first release would take as approved too.
   */
  ServerApproved: eventType(
    1,
    z.object({
      digest: z.string(),
      fingerprints: z.array(z.string()),
      leftOut: z.number().optional(),
    }),
    { neededBy: ({ leftOut }) => leftOut !== undefined },
  ),
  ServerRejected: eventType(1, z.object({ note: z.string() })),
  ServerWithdrawn: eventType(1, z.object({})),
  ServerReturnedToReview: eventType(1, z.object({ reason: reviewReason }), {
    neededBy: ({ reason }) => reason === 'allowances_changed',
  }),
  /** `overrides` holds the ids of the rejections that it sets aside. */
  CapabilitiesApproved: eventType(
    1,
    z.object({ capabilities: z.array(reviewed), overrides: z.array(z.string()).optional() }),
  ),
  ChangeRejected: eventType(1, reviewed.extend({ note: z.string() })),
  /** Approves nothing: each of the capabilities has other edits too. */
  EditsAccepted: eventType(2, edited),
  AcceptanceUndone: eventType(2, edited),
};
export type ServerEvent = EventOf<typeof SERVER_EVENTS>;

/** `definition-<fingerprint>`: one event, written before any event that names the fingerprint. */
export const definitions = factLog('definition', {
  DefinitionStored: eventType(1, z.object({ text: z.string() })),
});

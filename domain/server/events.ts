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

const listed = reviewed.extend({
  invalid: z.string().optional(),
  /** The release under which this text is approved already, as its own or as one to roll back to. */
  release: z.string().optional(),
});
const underRelease = { neededBy: ({ release }: Shape<typeof listed>) => release !== undefined };

/** A definition without its name. Those of the largest server fit one append. */
const mark = reviewed.omit({ name: true });
export type Mark = Shape<typeof mark>;

const ofRelease = z.object({ id: z.string(), label: z.string() });

/** The policies under which the system approves. */
const policy = z.enum(['cosmetic', 'nothing_new']);

export const blockSchema = z.object({
  id: z.string(),
  /** Absent if the whole server is blocked. */
  capability: capabilityRefSchema.optional(),
  note: z.string(),
  /** Whether a platform admin set it, so that only one may lift it. */
  byPlatform: z.boolean(),
  /** The URL under which it is kept for later servers. */
  url: z.string(),
});
const decided = z.object({ by: z.string(), at: z.string() });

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

  CapabilityAdded: eventType(1, listed, underRelease),
  /**
   * With a `cause` the fingerprint stays and only `invalid` is new: the rules of validity were
   * corrected, or the server lists something else that is not recorded yet. A reader that knows no
   * `cause` still serves the right things, which is why these are not types of their own.
   */
  CapabilityChanged: eventType(
    1,
    listed.extend({ cause: z.enum(['rejudged', 'outdated']).optional() }),
    underRelease,
  ),
  /** Stands for more `CapabilityChanged` events with the cause `outdated` than fit one append. */
  CapabilitiesOutdated: eventType(2, z.object({ definitions: z.array(mark) })),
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
  /**
   * `overrides` holds the ids of the rejections that it sets aside. One that is `forTeam` counts
   * only on the gateways of the server's own team.
   */
  CapabilitiesApproved: eventType(
    1,
    z.object({
      capabilities: z.array(reviewed),
      overrides: z.array(z.string()).optional(),
      forTeam: z.literal(true).optional(),
      policy: policy.optional(),
    }),
    { neededBy: ({ forTeam }) => forTeam === true },
  ),
  ChangeRejected: eventType(1, reviewed.extend({ note: z.string() })),
  /** Approves nothing: each of the capabilities has other edits too. */
  EditsAccepted: eventType(2, edited),
  AcceptanceUndone: eventType(2, edited),

  /** `waiting` names the first of its changes. It is absent if no person has to decide on it. */
  ReleaseSubmitted: eventType(
    2,
    ofRelease.extend({
      ...reportSchema.pick({ skips: true, warnings: true }).shape,
      url: z.string().optional(),
      digest: z.string(),
      definitions: z.array(mark),
      waiting: z
        .object({
          count: z.number(),
          capabilities: z.array(capabilityRefSchema.extend({ status: z.enum(['changed', 'new']) })),
        })
        .optional(),
    }),
  ),
  /** `definitions` are those that it newly approves, and `leftOut` those that stand rejected. */
  ReleaseApproved: eventType(
    2,
    ofRelease.extend({
      digest: z.string(),
      definitions: z.array(mark),
      leftOut: z.array(mark),
      overrides: z.string().optional(),
      policy: policy.optional(),
    }),
  ),
  ReleaseRejected: eventType(2, ofRelease.extend({ note: z.string() })),
  /** Opens the rollback window for what was approved until then, and is not in the release. */
  ReleaseSeen: eventType(2, ofRelease.extend({ earlier: z.array(mark), earlierUrl: z.string() })),
  ReleaseEnded: eventType(
    2,
    ofRelease.extend({ outcome: z.enum(['finished', 'withdrawn', 'superseded', 'expired']) }),
  ),

  /** One that is `inherited` was set on an earlier server of the same URL. */
  BlockSet: eventType(2, blockSchema.extend({ inherited: decided.optional() })),
  BlockLifted: eventType(2, blockSchema.pick({ id: true, capability: true })),
};
export type ServerEvent = EventOf<typeof SERVER_EVENTS>;

/** `definition-<fingerprint>`: one event, written before any event that names the fingerprint. */
export const definitions = factLog('definition', {
  DefinitionStored: eventType(1, z.object({ text: z.string() })),
});

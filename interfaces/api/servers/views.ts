import { z } from 'zod';
import type { LoadedServer } from '../../../application/servers/server-commands.js';
import { headerValueOf } from '../../../application/servers/target.js';
import type { ReadServices } from '../../../application/services.js';
import type { Access, Asker } from '../../../domain/access/access.js';
import {
  isReviewedByTeam,
  permissionsOver,
  policyOf,
  TEAM_PERMISSIONS,
} from '../../../domain/access/permissions.js';
import { PUBLISHING_POLICIES, settingsOf } from '../../../domain/access/platform.js';
import { component, time } from '../../../domain/fields.js';
import { checkSchema as storedCheck } from '../../../domain/health/check.js';
import { REQUIRES_SIGN_IN } from '../../../domain/health/failure.js';
import { overdueSince, watchHeldBack } from '../../../domain/health/schedule.js';
import { troubleSchema } from '../../../domain/health/trouble.js';
import { lacksReviewer, NO_REVIEWER } from '../../../domain/impact/reviewers.js';
import { LAPSES, type Lapse } from '../../../domain/oauth/reader.js';
import type { Client } from '../../../domain/oauth/settings.js';
import { termsOf } from '../../../domain/oauth/terms.js';
import { awaitsApproval, isRejected } from '../../../domain/server/capability-state.js';
import { serverDigest } from '../../../domain/server/digest.js';
import { settingsSchema } from '../../../domain/server/events.js';
import { callHeaders, lastFour } from '../../../domain/server/header-rules.js';
import {
  changeCounts,
  SERVER_STATUSES,
  type Server,
  type Unapproved,
} from '../../../domain/server/server.js';
import { OWN_SERVERS } from '../../../domain/server/serving.js';
import { SECRET_SEPARATOR } from '../../../domain/server/settings.js';
import { suggestionSchema, suggestionsFor } from '../../../domain/server/suggestions.js';
import type { CurrentServer } from '../../../projections/history/server-queries.js';
import { pendingCounts } from '../../../projections/pending-changes/queries.js';
import type { ApiContext } from '../api.js';
import { oauthSchema, signInFields } from '../oauth/schemas.js';
import { blockSchema, blockView } from './block-views.js';
import { serverConditions } from './troubles.js';

export const checkSchema = z.object({
  at: time,
  ...storedCheck.shape,
  requiresSignIn: storedCheck.shape.requiresSignIn.describe(`${REQUIRES_SIGN_IN}.`),
});

const secretSchema = z.object({
  name: z.string(),
  in: z.literal('query').optional().describe('Absent for a header.'),
  lastFour: z.string().optional(),
});

export const serverSchema = component('Server', {
  id: z.string(),
  slug: z.string(),
  team: z.string(),
  ...settingsSchema.shape,
  auth: z.discriminatedUnion('mode', [
    z.object({ mode: z.literal('none') }),
    z.object({
      mode: z.literal('header'),
      ...secretSchema.shape,
      valueSet: z.boolean().describe('False if the values cannot be decrypted.'),
      more: z.array(secretSchema).optional(),
    }),
    oauthSchema,
  ]),
  ...signInFields,
  status: z.enum(SERVER_STATUSES),
  rejectionNote: z.string().optional(),
  earlierRejection: z
    .string()
    .optional()
    .describe('Why it was rejected, if it has not been approved since.'),
  reviewReason: z.string().optional().describe('Why it went back to review.'),
  publishingPolicy: z.enum(PUBLISHING_POLICIES),
  ownServers: z.enum(OWN_SERVERS).describe("What its team's own gateways serve of it."),
  reviewedByTeam: z
    .boolean()
    .describe("Whether its changes are for its team's admins to approve, for their own gateways."),
  waitingReleases: z
    .array(z.object({ id: z.string(), label: z.string() }))
    .readonly()
    .describe('Those that wait for a reviewer.'),
  blocks: z.array(blockSchema),
  noReviewer: z.string().optional().describe('Why nobody may approve it, and the way out.'),
  revision: z.number(),
  digest: z.string().describe('Names all that approving this revision approves.'),
  listed: z.number(),
  pendingChanges: z.number().describe('Undecided or rejected. 0 unless it is published.'),
  undecidedChanges: z.number().describe('The pending changes that wait for a reviewer.'),
  rejectedChanges: z.number().describe('The listed texts that are rejected, whatever its status.'),
  readAt: time.optional().describe('When it was last read, whether or not anything differed.'),
  trouble: troubleSchema.optional().describe('Why it cannot be relied on, and who can mend that.'),
  suggestions: z
    .array(suggestionSchema)
    .describe('The settings that its last reading and its latest calls show it to lack.'),
  driftWatchHeldBack: z
    .string()
    .optional()
    .describe('Why drift watch is off, though `driftWatch` is set.'),
  health: checkSchema.extend({ failingSince: time.optional() }).optional(),
  checkOverdueSince: time
    .optional()
    .describe('When a scheduled check was due, if none has been recorded long after that.'),
  permissions: z.array(z.enum(TEAM_PERMISSIONS)).describe('What the caller may do.'),
});

export const isSecretSet = async ({ secrets }: ReadServices, owner: string, { secretId }: Client) =>
  secretId !== undefined && (await secrets.reveal(owner, secretId)) !== undefined;

async function signInView(services: ReadServices, access: Access, server: Server, code?: Lapse) {
  const { id, reader } = server;
  const terms = termsOf(server, access.providers);
  return {
    reader: reader && { ...reader, name: access.people.get(reader.person)?.name },
    readerLapse: code && { code, message: LAPSES[code] },
    connections: terms && (await services.connections.store.count(id, terms.binding)),
    callHeaders: callHeaders(server),
  };
}

type ServerView = z.output<typeof serverSchema>;

async function authView(
  { services }: ApiContext,
  access: Access,
  server: Server,
): Promise<ServerView['auth']> {
  const { auth } = server;
  if (auth.mode === 'none') return auth;
  if (auth.mode === 'oauth') {
    const terms = termsOf(server, access.providers);
    const secretSet = !!terms && (await isSecretSet(services, terms.secretOwner, terms.client));
    const { callbackUrl } = services.connections.authorizationServers;
    return { ...auth, client: { ...terms?.client, ...auth.client, secretSet }, callbackUrl };
  }
  const value = await headerValueOf(services.secrets, server);
  const values = value?.split(SECRET_SEPARATOR) ?? [];
  const shown = ({ name, in: where }: Pick<typeof auth, 'name' | 'in'>, index: number) => ({
    name,
    in: where,
    lastFour: lastFour(values[index] ?? ''),
  });
  const more = auth.more?.map((place, index) => shown(place, index + 1));
  return { mode: auth.mode, ...shown(auth, 0), valueSet: value !== undefined, more };
}

async function view(
  context: ApiContext,
  asker: Asker,
  { server, revision, listed }: CurrentServer,
  counts: Unapproved | undefined,
  conditions: Awaited<ReturnType<typeof serverConditions>>,
): Promise<ServerView> {
  const { access, lagging } = asker;
  const { last, lapse, trouble, calls } = conditions.get(server.id) ?? {};
  const overdue = lagging
    ? undefined
    : overdueSince(access, server, last, context.checkEveryMs(), Date.now());
  const health = last?.endpoint === server.endpoint ? last : undefined;
  return {
    ...server,
    ...changeCounts(server, counts ?? { unapproved: 0, rejected: 0 }),
    readAt: server.readAt && [server.readAt, health?.readAt ?? ''].sort().at(-1),
    trouble,
    suggestions: suggestionsFor(server, server.signs, calls),
    driftWatchHeldBack: watchHeldBack(access, server, lapse),
    health,
    checkOverdueSince: overdue === undefined ? undefined : new Date(overdue).toISOString(),
    ...(await signInView(context.services, access, server, lapse)),
    auth: await authView(context, access, server),
    publishingPolicy: policyOf(access, server.team),
    ownServers: settingsOf(access.platform).ownServers,
    reviewedByTeam: isReviewedByTeam(access, server),
    waitingReleases: server.waitingReleases ?? [],
    blocks: (server.blocks ?? []).map((block) => blockView(access, block)),
    noReviewer: lacksReviewer(access, server)
      ? `Nobody can approve this server. ${NO_REVIEWER}`
      : undefined,
    revision,
    digest: serverDigest(server, listed),
    listed: listed.length,
    permissions: permissionsOver(asker, server),
  };
}

/** Servers as the read models have them. */
export async function serverViews(
  context: ApiContext,
  asker: Asker,
  current: readonly CurrentServer[],
): Promise<ServerView[]> {
  const servers = current.map(({ server }) => server);
  const ids = servers.map(({ id }) => id);
  const counts = await pendingCounts(context.sql, ids);
  const conditions = await serverConditions(context, asker, servers);
  const viewOf = (each: CurrentServer) =>
    view(context, asker, each, counts.get(each.server.id), conditions);
  return Promise.all(current.map(viewOf));
}

/** A server as a command left it, which is right even while the read models lag. */
export async function commandedView(context: ApiContext, asker: Asker, loaded: LoadedServer) {
  const { server, revision } = loaded;
  const listed = [...loaded.capabilities.values()];
  const conditions = await serverConditions(context, asker, [server]);
  const counts = {
    unapproved: listed.filter(awaitsApproval).length,
    rejected: listed.filter(isRejected).length,
  };
  return view(context, asker, { server, revision, listed }, counts, conditions);
}

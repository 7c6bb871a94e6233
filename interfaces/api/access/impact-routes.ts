import { z } from 'zod';
import { asRemover, departureImpact, removalImpact } from '../../../application/access/impact.js';
import { asPlatformAdmin, asPlatformReader, inTeam } from '../../../application/use-case.js';
import { platformPolicy } from '../../../domain/access/permissions.js';
import { component, list } from '../../../domain/fields.js';
import { archivingEffects } from '../../../domain/impact/archiving.js';
import { DEPARTURES } from '../../../domain/impact/departure.js';
import { MAX_ITEMS, OUTCOMES } from '../../../domain/impact/effects.js';
import { reviewerWarnings } from '../../../domain/impact/reviewers.js';
import { existing } from '../../../domain/refusal.js';
import { allServers } from '../../../projections/history/server-queries.js';
import { allWebhooks } from '../../../projections/webhooks/queries.js';
import type { ApiContext, Routes } from '../api.js';
import { flag, publishingPolicy, reasonSchema } from './views.js';

export const effectSchema = component('Effect', {
  code: z.string(),
  outcome: z.enum(OUTCOMES),
  text: z.string(),
  count: z.int().describe('How many things it concerns.'),
  items: list(z.object({ id: z.string(), name: z.string(), team: z.string().optional() })).describe(
    `The first ${MAX_ITEMS} of them. The id of a team, a server or a gateway is its slug.`,
  ),
});

export const consequencesSchema = component('Consequences', {
  refusal: reasonSchema.optional().describe('How the request would be refused.'),
  effects: list(effectSchema),
});

const response = { 200: consequencesSchema };

export function accessImpactRoutes(route: Routes, { services, sql }: ApiContext) {
  const holdings = async () => ({
    servers: await allServers(sql),
    webhooks: await allWebhooks(sql),
  });

  route.get('/people/:id/impact', asPlatformAdmin, {
    summary: 'Say what suspending, erasing or demoting a person would and would not stop',
    query: z.strictObject({ action: z.enum(DEPARTURES) }),
    response,
    async handler({ asker, params, query }) {
      const asked = { person: params.id, departure: query.action };
      return departureImpact(services, asker, asked, await holdings());
    },
  });

  route.get('/teams/:team/members/:id/impact', asRemover, {
    summary: "Say what a member's removal or leaving would and would not stop",
    response,
    handler: async ({ asker, params }) => removalImpact(services, asker, params, await holdings()),
  });

  route.get('/teams/:team/impact', inTeam('manage_team'), {
    summary: 'Say what archiving a team would and would not stop',
    response,
    async handler({ asker: { access }, params }) {
      const team = existing(access.teams.get(params.team), 'team');
      return { effects: archivingEffects(access, team, await holdings(), Date.now()) };
    },
  });

  route.get('/settings/impact', asPlatformReader, {
    summary: "Say what is in effect under the platform's settings, or would be under those given",
    query: z.strictObject({ publishingPolicy, independentReview: flag }).partial(),
    response: {
      200: z.object({ effectivePublishingPolicy: publishingPolicy, effects: list(effectSchema) }),
    },
    async handler({ asker: { access }, query }) {
      const platform = { ...access.platform, ...query };
      return {
        effectivePublishingPolicy: platformPolicy(platform),
        effects: reviewerWarnings({ ...access, platform }, await allServers(sql)),
      };
    },
  });
}

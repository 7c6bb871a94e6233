import { z } from 'zod';
import {
  allowNetwork,
  changePlatformSettings,
  platform,
  PLATFORM_ID,
  removeNetwork,
} from '../../../domain/access/platform.js';
import { normalHost } from '../../../domain/address/network-rule.js';
import type { Api, ApiContext } from '../api.js';
import { label, noContent } from '../fields.js';
import { callerOf, onPlatform } from '../guards.js';
import { pageInMemory, pageOf } from '../paging.js';
import { listQuery, publishingPolicy } from './schemas.js';

const tags = ['Platform'];
const reading = onPlatform('read_platform');
const managing = onPlatform('manage_platform');

const settings = {
  publishingPolicy,
  independentReview: z.boolean().meta({
    description: "Nobody approves their own team's servers. It rules out self-publish.",
  }),
};
export const settingsSchema = z.object(settings).meta({ id: 'PlatformSettings' });

const pattern = label(260).meta({ description: 'A CIDR, an address, a host name or `*.suffix`.' });
export const networkSchema = z
  .object({ pattern: z.string(), allowHttp: z.boolean() })
  .meta({ id: 'NetworkRule' });

export function platformRoutes(api: Api, { services: { commands } }: ApiContext) {
  api.get('/settings', {
    config: reading,
    schema: { tags, summary: "Read the platform's settings", response: { 200: settingsSchema } },
    handler: (request) => callerOf(request).access.platform,
  });

  api.patch('/settings', {
    config: managing,
    schema: {
      tags,
      summary: "Change the platform's settings",
      body: z.strictObject(settings).partial(),
      response: { 200: settingsSchema },
    },
    async handler(request) {
      const changed = await commands.execute(callerOf(request), platform, PLATFORM_ID, (state) =>
        changePlatformSettings(state, request.body),
      );
      return changed.state;
    },
  });

  api.get('/networks', {
    config: reading,
    schema: {
      tags,
      summary: 'List the internal networks that servers may be on',
      querystring: listQuery,
      response: { 200: pageOf(networkSchema) },
    },
    handler: (request) =>
      pageInMemory(
        callerOf(request).access.platform.networks,
        request.query,
        (rule) => rule.pattern,
      ),
  });

  api.post('/networks', {
    config: managing,
    schema: {
      tags,
      summary: 'Allow an internal network, replacing any rule with the same pattern',
      body: z.strictObject({ pattern, allowHttp: z.boolean().default(false) }),
      response: { 200: networkSchema },
    },
    async handler(request) {
      const rule = request.body;
      await commands.execute(callerOf(request), platform, PLATFORM_ID, (state) =>
        allowNetwork(state, rule),
      );
      return { ...rule, pattern: normalHost(rule.pattern) };
    },
  });

  // A CIDR has a slash, which proxies do not reliably leave encoded in a path.
  api.delete('/networks', {
    config: managing,
    schema: {
      tags,
      summary: 'Stop allowing an internal network',
      querystring: z.strictObject({ pattern }),
      response: noContent,
    },
    async handler(request, reply) {
      await commands.execute(callerOf(request), platform, PLATFORM_ID, (state) =>
        removeNetwork(state, request.query.pattern),
      );
      reply.status(204);
    },
  });
}

import { z } from 'zod';
import {
  allowNetwork,
  changePlatformSettings,
  removeNetwork,
} from '../../../application/access/platform.js';
import { normalHost } from '../../../domain/address/network-rule.js';
import type { Api } from '../api.js';
import { label, noContent } from '../fields.js';
import { askerOf, guardOf, readsPlatform, run } from '../guards.js';
import { pageInMemory, pageOf } from '../paging.js';
import { listQuery, publishingPolicy } from './schemas.js';

const tags = ['Platform'];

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

export function platformRoutes(api: Api) {
  api.get('/settings', {
    config: readsPlatform,
    schema: { tags, summary: "Read the platform's settings", response: { 200: settingsSchema } },
    handler: (request) => askerOf(request).access.platform,
  });

  api.patch('/settings', {
    config: guardOf(changePlatformSettings),
    schema: {
      tags,
      summary: "Change the platform's settings",
      body: z.strictObject(settings).partial(),
      response: { 200: settingsSchema },
    },
    handler: async (request) => (await run(request, changePlatformSettings, request.body)).platform,
  });

  api.get('/networks', {
    config: readsPlatform,
    schema: {
      tags,
      summary: 'List the internal networks that servers may be on',
      querystring: listQuery,
      response: { 200: pageOf(networkSchema) },
    },
    handler: (request) =>
      pageInMemory(
        askerOf(request).access.platform.networks,
        request.query,
        (rule) => rule.pattern,
      ),
  });

  api.post('/networks', {
    config: guardOf(allowNetwork),
    schema: {
      tags,
      summary: 'Allow an internal network, replacing any rule with the same pattern',
      body: z.strictObject({ pattern, allowHttp: z.boolean().default(false) }),
      response: { 200: networkSchema },
    },
    async handler(request) {
      await run(request, allowNetwork, request.body);
      return { ...request.body, pattern: normalHost(request.body.pattern) };
    },
  });

  // A CIDR has a slash, which proxies do not reliably leave encoded in a path.
  api.delete('/networks', {
    config: guardOf(removeNetwork),
    schema: {
      tags,
      summary: 'Stop allowing an internal network',
      querystring: z.strictObject({ pattern }),
      response: noContent,
    },
    handler: (request) => run(request, removeNetwork, request.query.pattern),
  });
}

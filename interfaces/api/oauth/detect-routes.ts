import { z } from 'zod';
import { detect } from '../../../application/oauth/detect.js';
import type { CountDetection } from '../../../application/ports/connections.js';
import { mayOnPlatform, teamsWhere } from '../../../domain/access/permissions.js';
import {
  clientOptions,
  DETECTION_LABELS,
  DETECTION_LIMITS,
  suggestedScopes,
  supportedScopes,
} from '../../../domain/oauth/discovery.js';
import { forbidden, Refusal } from '../../../domain/refusal.js';
import type { Api, ApiContext } from '../api.js';
import { callerOf, type Guard } from '../guards.js';
import { detectionSchema } from './schemas.js';

/** Detection reaches into allowed networks, so it is for those who could register a server there. */
const mayDetect: Guard = ({ access, actor }) => {
  if (mayOnPlatform(access, actor, 'manage_platform')) return;
  if (teamsWhere(access, actor, 'edit_servers').length > 0) return;
  throw forbidden('To do that you must be at least an editor of a team, or a platform admin.');
};

export function detectRoutes(api: Api, { services }: ApiContext, countDetection: CountDetection) {
  api.post('/detect', {
    config: { access: mayDetect },
    schema: {
      tags: ['Signing in to servers'],
      summary: 'Ask a server how clients sign in, without saving anything',
      body: z.strictObject({ url: z.string().trim() }),
      response: { 200: detectionSchema },
    },
    async handler(request) {
      const { access, actor } = callerOf(request);
      const { count, secondsLeft: retryAfterSeconds } = await countDetection(actor);
      if (count > DETECTION_LIMITS.perMinute) {
        const message = `You can detect ${DETECTION_LIMITS.perMinute} times a minute. Try again in ${retryAfterSeconds} s.`;
        throw new Refusal('rate_limited', 'rate_limited', message, { retryAfterSeconds });
      }
      const { discovered, ...detection } = await detect(services, request.body.url);
      const { result, problem } = detection;
      const { callbackUrl, documentUrl } = services.connections.authorizationServers;
      const suggestedUrl = problem && 'suggestedUrl' in problem ? problem.suggestedUrl : undefined;
      const common = { ...detection, label: DETECTION_LABELS[result], suggestedUrl, callbackUrl };
      if (discovered === undefined) return common;
      const { issuer, server } = discovered;
      return {
        ...common,
        authorizationServer: { ...issuer, ...issuer.authorizationServer, pkceS256: true as const },
        resource: server.resource,
        supportedScopes: supportedScopes(discovered),
        suggestedScopes: suggestedScopes(discovered),
        clientOptions: clientOptions(issuer, access.providers.values(), documentUrl),
      };
    },
  });
}

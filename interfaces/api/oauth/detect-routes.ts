import { z } from 'zod';
import { detectSignIn } from '../../../application/oauth/detect.js';
import {
  clientOptions,
  DETECTION_LABELS,
  suggestedScopes,
  supportedScopes,
} from '../../../domain/oauth/discovery.js';
import type { Api, ApiContext } from '../api.js';
import { detectionSchema } from './schemas.js';

export function detectRoutes(api: Api, { services }: ApiContext) {
  const route = api('Signing in to servers');

  route.post('/detect', detectSignIn, {
    summary: 'Ask a server how clients sign in, without saving anything',
    body: z.strictObject({ url: z.string().trim() }),
    response: { 200: detectionSchema },
    async handler({ asker: { access }, body, run }) {
      const { discovered, ...detection } = await run(body.url);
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

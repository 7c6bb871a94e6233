import type { TokenMethod } from '../../../../domain/oauth/settings.js';

export const TOKEN_METHODS: Record<TokenMethod, string> = {
  client_secret_basic: 'Secret in a Basic header',
  client_secret_post: 'Secret in the request’s body',
  none: 'No secret (a public client)',
};

import type { Sql } from 'postgres';
import type { Connections } from '../../application/oauth/connections.js';
import { createPersonalTokens } from '../../application/oauth/tokens.js';
import type { GuardedFetch } from '../../application/ports/outbound.js';
import type { Cipher, Secrets } from '../../application/ports/secrets.js';
import { redactor } from '../../infrastructure/mcp/redaction.js';
import { createAuthorizationServers } from '../../infrastructure/oauth/authorization-servers.js';
import { createConnectionStore } from '../../infrastructure/oauth/connections-table.js';
import { createConsentStore } from '../../infrastructure/oauth/consents-table.js';

export function createConnections(
  appUrl: string,
  sql: Sql,
  cipher: Cipher,
  secrets: Secrets,
  fetch: GuardedFetch,
): Connections {
  const store = createConnectionStore(sql, cipher);
  const authorizationServers = createAuthorizationServers(fetch, secrets, appUrl);
  const tokens = createPersonalTokens(store, authorizationServers);
  const consents = createConsentStore(sql, cipher);
  return { appUrl, store, consents, tokens, authorizationServers, redactor };
}

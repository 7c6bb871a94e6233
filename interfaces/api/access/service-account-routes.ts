import { z } from 'zod';
import {
  createAccountKey,
  createServiceAccount,
  deleteServiceAccount,
} from '../../../application/access/teams.js';
import { inTeam } from '../../../application/use-case.js';
import { requireServiceAccount } from '../../../domain/access/team.js';
import type { Api } from '../api.js';
import { component, name } from '../fields.js';
import { pageInMemory, pageOf } from '../paging.js';
import { credentialInput, credentialSchema, listQuery, newKeySchema } from './schemas.js';
import { byName, credentialPage, credentialView } from './views.js';

const reading = inTeam('read_accounts');

export const accountSchema = component('ServiceAccount', { id: z.string(), name: z.string() });

export function serviceAccountRoutes(api: Api) {
  const route = api('Service accounts');

  route.post('/teams/:team/service-accounts', createServiceAccount, {
    summary: 'Create a service account',
    body: z.strictObject({ name }),
    response: { 201: accountSchema },
    handler: ({ body, run }) => run(body.name),
  });

  route.get('/teams/:team/service-accounts', reading, {
    summary: "List a team's service accounts by name",
    query: listQuery,
    response: { 200: pageOf(accountSchema) },
    handler({ asker, params, query }) {
      const team = asker.access.teams.get(params.team);
      return pageInMemory(team?.serviceAccounts ?? [], query, byName);
    },
  });

  route.delete('/teams/:team/service-accounts/:id', deleteServiceAccount, {
    summary: 'Delete a service account and revoke its keys',
    handler: ({ params, run }) => run(params.id),
  });

  route.post('/teams/:team/service-accounts/:id/keys', createAccountKey, {
    summary: 'Create a gateway key for a service account',
    body: credentialInput,
    response: { 201: newKeySchema },
    async handler({ asker, params, body, run }) {
      const { issued, secret } = await run(params.id, body);
      return { ...credentialView(asker.access, issued), key: secret };
    },
  });

  route.get('/teams/:team/service-accounts/:id/keys', reading, {
    summary: "List a service account's gateway keys",
    query: listQuery,
    response: { 200: pageOf(credentialSchema) },
    handler({ asker: { access }, params, query }) {
      const { id } = requireServiceAccount(access.teams.get(params.team), params.id);
      return credentialPage(access, id, 'key', query);
    },
  });
}

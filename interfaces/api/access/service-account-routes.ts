import { z } from 'zod';
import {
  createAccountKey,
  createServiceAccount,
  deleteServiceAccount,
} from '../../../application/access/teams.js';
import { requireServiceAccount } from '../../../domain/access/team.js';
import type { Api } from '../api.js';
import { name, noContent, teamParams } from '../fields.js';
import { askerOf, guardOf, inTeam, run } from '../guards.js';
import { pageInMemory, pageOf } from '../paging.js';
import {
  credentialInput,
  credentialSchema,
  listQuery,
  newKeySchema,
  teamItemParams as params,
} from './schemas.js';
import { byName, credentialPage, credentialView } from './views.js';

const tags = ['Service accounts'];
const reading = inTeam('read_accounts');

export const accountSchema = z
  .object({ id: z.string(), name: z.string() })
  .meta({ id: 'ServiceAccount' });

export function serviceAccountRoutes(api: Api) {
  api.post('/teams/:team/service-accounts', {
    config: guardOf(createServiceAccount),
    schema: {
      tags,
      summary: 'Create a service account',
      params: teamParams,
      body: z.strictObject({ name }),
      response: { 201: accountSchema },
    },
    handler: (request) => run(request, createServiceAccount, request.body.name),
  });

  api.get('/teams/:team/service-accounts', {
    config: reading,
    schema: {
      tags,
      summary: "List a team's service accounts by name",
      params: teamParams,
      querystring: listQuery,
      response: { 200: pageOf(accountSchema) },
    },
    handler(request) {
      const team = askerOf(request).access.teams.get(request.params.team);
      return pageInMemory(team?.serviceAccounts ?? [], request.query, byName);
    },
  });

  api.delete('/teams/:team/service-accounts/:id', {
    config: guardOf(deleteServiceAccount),
    schema: {
      tags,
      summary: 'Delete a service account and revoke its keys',
      params,
      response: noContent,
    },
    handler: (request) => run(request, deleteServiceAccount, request.params.id),
  });

  api.post('/teams/:team/service-accounts/:id/keys', {
    config: guardOf(createAccountKey),
    schema: {
      tags,
      summary: 'Create a gateway key for a service account',
      params,
      body: credentialInput,
      response: { 201: newKeySchema },
    },
    async handler(request) {
      const { issued, secret } = await run(
        request,
        createAccountKey,
        request.params.id,
        request.body,
      );
      return { ...credentialView(askerOf(request).access, issued), key: secret };
    },
  });

  api.get('/teams/:team/service-accounts/:id/keys', {
    config: reading,
    schema: {
      tags,
      summary: "List a service account's gateway keys",
      params,
      querystring: listQuery,
      response: { 200: pageOf(credentialSchema) },
    },
    handler(request) {
      const { access } = askerOf(request);
      const { id } = requireServiceAccount(
        access.teams.get(request.params.team),
        request.params.id,
      );
      return credentialPage(access, id, 'key', request.query);
    },
  });
}

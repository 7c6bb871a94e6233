import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { issueCredential } from '../../../application/access/issue-credential.js';
import { revokeCredentials } from '../../../application/access/revoke-credentials.js';
import {
  createServiceAccount,
  deleteServiceAccount,
  requireServiceAccount,
} from '../../../domain/access/team-decisions.js';
import { teams } from '../../../domain/access/team.js';
import type { Api, ApiContext } from '../api.js';
import { name, noContent, teamParams } from '../fields.js';
import { callerOf, inTeam } from '../guards.js';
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
const managing = inTeam('manage_accounts');

export const accountSchema = z
  .object({ id: z.string(), name: z.string() })
  .meta({ id: 'ServiceAccount' });

export function serviceAccountRoutes(api: Api, { services }: ApiContext) {
  const { commands } = services;

  api.post('/teams/:team/service-accounts', {
    config: managing,
    schema: {
      tags,
      summary: 'Create a service account',
      params: teamParams,
      body: z.strictObject({ name }),
      response: { 201: accountSchema },
    },
    async handler(request, reply) {
      const caller = callerOf(request);
      const account = { ...request.body, id: randomUUID() };
      await commands.execute(caller, teams, request.params.team, (team) =>
        createServiceAccount(team, caller, account),
      );
      reply.status(201);
      return account;
    },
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
      const team = callerOf(request).access.teams.get(request.params.team);
      return pageInMemory(team?.serviceAccounts ?? [], request.query, byName);
    },
  });

  api.delete('/teams/:team/service-accounts/:id', {
    config: managing,
    schema: {
      tags,
      summary: 'Delete a service account and revoke its keys',
      params,
      response: noContent,
    },
    async handler(request, reply) {
      const caller = callerOf(request);
      const { team, id } = request.params;
      await commands.execute(caller, teams, team, (state) =>
        deleteServiceAccount(state, caller, id),
      );
      await revokeCredentials(services, caller, id);
      reply.status(204);
    },
  });

  api.post('/teams/:team/service-accounts/:id/keys', {
    config: managing,
    schema: {
      tags,
      summary: 'Create a gateway key for a service account',
      params,
      body: credentialInput,
      response: { 201: newKeySchema },
    },
    async handler(request, reply) {
      const caller = callerOf(request);
      const { team, id } = request.params;
      requireServiceAccount(caller.access.teams.get(team), id);
      const holder = { type: 'service_account', id, team } as const;
      const wanted = { ...request.body, kind: 'key', holder } as const;
      const { issued, secret } = await issueCredential(services, caller, wanted);
      reply.status(201);
      return { ...credentialView(caller.access, issued), key: secret };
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
      const { access } = callerOf(request);
      const { id } = requireServiceAccount(
        access.teams.get(request.params.team),
        request.params.id,
      );
      return credentialPage(access, id, 'key', request.query);
    },
  });
}

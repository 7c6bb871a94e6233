import { z } from 'zod';
import { issueEnrolmentCode } from '../../../application/access/enrolment.js';
import { erasePerson } from '../../../application/access/erase-person.js';
import { addPerson, editPerson } from '../../../application/access/people.js';
import { setPlatformRole, setSuspended } from '../../../application/access/platform.js';
import { requirePerson, teamsOf, type Access } from '../../../domain/access/access.js';
import { mayOnPlatform } from '../../../domain/access/permissions.js';
import { MAX_EMAIL_LENGTH } from '../../../domain/access/person.js';
import { notFound } from '../../../domain/refusal.js';
import type { Api } from '../api.js';
import { idParams as params, name, noContent, text } from '../fields.js';
import { askerOf, guardOf, readsPlatform, run, signedIn } from '../guards.js';
import { pageInMemory, pageOf } from '../paging.js';
import {
  email,
  enrolmentCodeSchema,
  listQuery,
  meSchema,
  personSchema,
  platformPermission,
  platformRole,
} from './schemas.js';
import { byName, personView, teamView } from './views.js';

const tags = ['People'];
const response = { 200: personSchema };

function readRoutes(api: Api) {
  api.get('/me', {
    config: signedIn,
    schema: {
      tags,
      summary: 'Say who the caller is, and what they may do',
      response: { 200: meSchema },
    },
    handler(request) {
      const asker = askerOf(request);
      const { access, actor } = asker;
      const teams = teamsOf(access, { type: 'user', id: actor }).map((team) =>
        teamView(asker, team),
      );
      return {
        ...personView(access, requirePerson(access, actor)),
        platformPermissions: platformPermission.options.filter((each) =>
          mayOnPlatform(access, actor, each),
        ),
        teams: teams.sort((a, b) => (a.slug < b.slug ? -1 : 1)),
      };
    },
  });

  api.get('/people', {
    config: readsPlatform,
    schema: {
      tags,
      summary: 'List people by name',
      querystring: listQuery.extend({
        q: text(MAX_EMAIL_LENGTH)
          .default('')
          .meta({ description: 'Part of a name or an email address.' }),
      }),
      response: { 200: pageOf(personSchema) },
    },
    handler(request) {
      const { access } = askerOf(request);
      const sought = request.query.q.trim().toLowerCase();
      const found = [...access.people.values()].filter(
        (each) =>
          !each.erased && `${each.name}\0${each.email ?? ''}`.toLowerCase().includes(sought),
      );
      const { items, next } = pageInMemory(found, request.query, byName);
      return { items: items.map((person) => personView(access, person)), next };
    },
  });

  api.get('/people/:id', {
    config: readsPlatform,
    schema: { tags, summary: 'Read a person', params, response },
    handler(request) {
      const { access } = askerOf(request);
      const person = access.people.get(request.params.id);
      if (person === undefined) throw notFound('person');
      return personView(access, person);
    },
  });
}

function roleRoutes(api: Api) {
  const viewOf = (access: Access, id: string) => personView(access, requirePerson(access, id));

  api.put('/people/:id/platform-role', {
    config: guardOf(setPlatformRole),
    schema: {
      tags,
      summary: 'Give a platform role, or with null take it away',
      params,
      body: z.strictObject({ role: platformRole }),
      response,
    },
    async handler(request) {
      const { id } = request.params;
      return viewOf(await run(request, setPlatformRole, id, request.body.role), id);
    },
  });

  for (const [verb, summary] of [
    ['suspend', "Stop all of a person's credentials"],
    ['reinstate', 'End a suspension'],
  ]) {
    api.post(`/people/:id/${verb}`, {
      config: guardOf(setSuspended),
      schema: { tags, summary, params, response },
      async handler(request) {
        const { id } = request.params;
        return viewOf(await run(request, setSuspended, id, verb === 'suspend'), id);
      },
    });
  }
}

export function peopleRoutes(api: Api) {
  readRoutes(api);
  roleRoutes(api);

  api.post('/people', {
    config: guardOf(addPerson),
    schema: {
      tags,
      summary: 'Add a person',
      body: z.strictObject({ name, email }),
      response: { 201: personSchema },
    },
    async handler(request) {
      const id = await run(request, addPerson, request.body);
      return { ...request.body, id, status: 'active' as const, platformRole: null, teams: [] };
    },
  });

  api.patch('/people/:id', {
    config: guardOf(editPerson),
    schema: {
      tags,
      summary: "Change a person's name or email address",
      params,
      body: z.strictObject({ name, email }).partial(),
      response,
    },
    async handler(request) {
      const person = await run(request, editPerson, request.params.id, request.body);
      return personView(askerOf(request).access, person);
    },
  });

  api.post('/people/:id/enrolment-code', {
    config: guardOf(issueEnrolmentCode),
    schema: {
      tags,
      summary: 'Make a one-time code with which a person gets a management token',
      params,
      response: { 201: enrolmentCodeSchema },
    },
    handler: (request) => run(request, issueEnrolmentCode, request.params.id),
  });

  api.delete('/people/:id', {
    config: guardOf(erasePerson),
    schema: { tags, summary: 'Erase a person, for good', params, response: noContent },
    handler: (request) => run(request, erasePerson, request.params.id),
  });
}

import { z } from 'zod';
import { issueEnrolmentCode } from '../../../application/access/credentials.js';
import {
  addPerson,
  editPerson,
  erasePerson,
  reinstatePerson,
  setPlatformRole,
  suspendPerson,
} from '../../../application/access/people.js';
import { waysInOf } from '../../../application/access/ways-in.js';
import { anyPerson, asPlatformReader } from '../../../application/use-case.js';
import { byName, requirePerson, teamsOf, type Access } from '../../../domain/access/access.js';
import { canGetIn } from '../../../domain/access/getting-in.js';
import { mayOnPlatform } from '../../../domain/access/permissions.js';
import { settingsOf } from '../../../domain/access/platform.js';
import { MAX_EMAIL_LENGTH } from '../../../domain/access/person.js';
import { name, text } from '../../../domain/fields.js';
import { existing } from '../../../domain/refusal.js';
import type { ApiContext, Routes } from '../api.js';
import { pageInOrder, pageOf } from '../paging.js';
import {
  departureQuery,
  email,
  enrolmentCodeSchema,
  listQuery,
  meSchema,
  personSchema,
  personView,
  platformPermission,
  platformRoleSchema,
  teamView,
} from './views.js';

const response = { 200: personSchema };

const viewOf = (access: Access, id: string) => personView(access, requirePerson(access, id));

export function peopleRoutes(route: Routes, { services }: ApiContext) {
  route.get('/me', anyPerson, {
    summary: 'Say who the caller is, and what they may do',
    response: { 200: meSchema },
    handler({ asker }) {
      const { access, actor } = asker;
      const teams = teamsOf(access, { type: 'user', id: actor }).map((team) =>
        teamView(asker, team),
      );
      return {
        ...personView(access, requirePerson(access, actor)),
        platformPermissions: platformPermission.options.filter((each) =>
          mayOnPlatform(access, actor, each),
        ),
        teams,
        ownServers: settingsOf(access.platform).ownServers,
      };
    },
  });

  route.get('/people', asPlatformReader, {
    summary: 'List people by name',
    query: listQuery.extend({
      q: text(MAX_EMAIL_LENGTH).default('').describe('Part of a name or an email address.'),
    }),
    response: { 200: pageOf(personSchema) },
    handler({ asker: { access }, query }) {
      const sought = query.q.trim().toLowerCase();
      const { items, next } = pageInOrder(
        access.people.by('name').values(query.cursor),
        query.limit,
        byName,
        ({ name, email = '' }) => `${name}\0${email}`.toLowerCase().includes(sought),
      );
      return { items: items.map((person) => personView(access, person)), next };
    },
  });

  route.get('/people/:id', asPlatformReader, {
    summary: 'Read a person',
    response,
    async handler({ asker: { access }, params: { id } }) {
      const person = existing(access.people.get(id), 'person');
      const ways = await waysInOf(services, access, [id]);
      return { ...personView(access, person), canGetIn: canGetIn(access, ways, id) };
    },
  });

  route.put('/people/:id/platform-role', setPlatformRole, {
    summary: 'Give a platform role, or with null take it away',
    body: z.strictObject({ role: platformRoleSchema }),
    response,
    async handler({ params: { id }, body, run }) {
      return viewOf(await run(id, body.role), id);
    },
  });

  route.post('/people/:id/suspend', suspendPerson, {
    summary: "Stop all of a person's credentials",
    query: departureQuery,
    response,
    handler: async ({ params: { id }, query, run }) => viewOf(await run(id, query), id),
  });

  route.post('/people/:id/reinstate', reinstatePerson, {
    summary: 'End a suspension. Browser sessions and sign-in links stay ended',
    response,
    handler: async ({ params: { id }, run }) => viewOf(await run(id), id),
  });

  route.post('/people', addPerson, {
    summary: 'Add a person',
    body: z.strictObject({ name, email }),
    response: { 201: personSchema },
    async handler({ body, run }) {
      const id = await run(body);
      return { ...body, id, status: 'active' as const, platformRole: null, teams: [] };
    },
  });

  route.patch('/people/:id', editPerson, {
    summary: "Change a person's name or email address",
    body: z.strictObject({ name, email }).partial(),
    response,
    async handler({ asker, params, body, run }) {
      const person = await run(params.id, body);
      return personView(asker.access, person);
    },
  });

  route.post('/people/:id/enrolment-code', issueEnrolmentCode, {
    summary: 'Make a one-time code with which a person gets a management token',
    response: { 201: enrolmentCodeSchema },
    handler: ({ params, run }) => run(params.id),
  });

  route.delete('/people/:id', erasePerson, {
    summary: 'Erase a person, for good',
    query: departureQuery,
    handler: ({ params, query, run }) => run(params.id, query),
  });
}

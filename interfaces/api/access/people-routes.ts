import { z } from 'zod';
import { issueEnrolmentCode } from '../../../application/access/credentials.js';
import { addPerson, editPerson, erasePerson } from '../../../application/access/people.js';
import { setPlatformRole, setSuspended } from '../../../application/access/platform.js';
import { anyPerson, asPlatformReader } from '../../../application/use-case.js';
import { byName, requirePerson, teamsOf, type Access } from '../../../domain/access/access.js';
import { mayOnPlatform } from '../../../domain/access/permissions.js';
import { MAX_EMAIL_LENGTH } from '../../../domain/access/person.js';
import { name, text } from '../../../domain/fields.js';
import { existing } from '../../../domain/refusal.js';
import type { Routes } from '../api.js';
import { pageInOrder, pageOf } from '../paging.js';
import {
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

export function peopleRoutes(route: Routes) {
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
    handler({ asker: { access }, params }) {
      const person = existing(access.people.get(params.id), 'person');
      return personView(access, person);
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

  for (const [verb, summary] of [
    ['suspend', "Stop all of a person's credentials"],
    ['reinstate', 'End a suspension'],
  ] as const) {
    route.post(`/people/:id/${verb}`, setSuspended, {
      summary,
      response,
      async handler({ params: { id }, run }) {
        return viewOf(await run(id, verb === 'suspend'), id);
      },
    });
  }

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
    handler: ({ params, run }) => run(params.id),
  });
}

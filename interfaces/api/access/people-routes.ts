import { z } from 'zod';
import { addPerson } from '../../../application/access/add-person.js';
import { editPerson } from '../../../application/access/edit-person.js';
import { issueEnrolmentCode } from '../../../application/access/enrolment.js';
import { erasePerson } from '../../../application/access/erase-person.js';
import type { InvitingServices } from '../../../application/access/invitations.js';
import { requirePerson, teamsOf } from '../../../domain/access/access.js';
import { mayOnPlatform } from '../../../domain/access/permissions.js';
import { MAX_EMAIL_LENGTH } from '../../../domain/access/person.js';
import {
  platform,
  PLATFORM_ID,
  setPlatformRole,
  setSuspended,
  type Platform,
  type PlatformEvent,
} from '../../../domain/access/platform.js';
import { notFound } from '../../../domain/refusal.js';
import type { Api } from '../api.js';
import { idParams as params, name, noContent, text } from '../fields.js';
import { callerOf, onPlatform, signedIn, type Caller } from '../guards.js';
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
const reading = onPlatform('read_platform');
const managing = onPlatform('manage_platform');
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
      const caller = callerOf(request);
      const { access, actor } = caller;
      const teams = teamsOf(access, { type: 'user', id: actor }).map((team) =>
        teamView(caller, team),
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
    config: reading,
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
      const { access } = callerOf(request);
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
    config: reading,
    schema: { tags, summary: 'Read a person', params, response },
    handler(request) {
      const { access } = callerOf(request);
      const person = access.people.get(request.params.id);
      if (person === undefined) throw notFound('person');
      return personView(access, person);
    },
  });
}

function standingRoutes(api: Api, { commands }: InvitingServices) {
  async function change(caller: Caller, id: string, decide: (state: Platform) => PlatformEvent[]) {
    const person = requirePerson(caller.access, id);
    const { state } = await commands.execute(caller, platform, PLATFORM_ID, decide);
    return personView({ ...caller.access, platform: state }, person);
  }

  api.put('/people/:id/platform-role', {
    config: managing,
    schema: {
      tags,
      summary: 'Give a platform role, or with null take it away',
      params,
      body: z.strictObject({ role: platformRole }),
      response,
    },
    handler(request) {
      const { id } = request.params;
      return change(callerOf(request), id, (state) =>
        setPlatformRole(state, id, request.body.role),
      );
    },
  });

  for (const [verb, summary] of [
    ['suspend', "Stop all of a person's credentials"],
    ['reinstate', 'End a suspension'],
  ]) {
    api.post(`/people/:id/${verb}`, {
      config: managing,
      schema: { tags, summary, params, response },
      handler(request) {
        const { id } = request.params;
        return change(callerOf(request), id, (state) =>
          setSuspended(state, id, verb === 'suspend'),
        );
      },
    });
  }
}

export function peopleRoutes(api: Api, services: InvitingServices) {
  readRoutes(api);
  standingRoutes(api, services);

  api.post('/people', {
    config: managing,
    schema: {
      tags,
      summary: 'Add a person',
      body: z.strictObject({ name, email }),
      response: { 201: personSchema },
    },
    async handler(request, reply) {
      const id = await addPerson(services, callerOf(request), request.body);
      reply.status(201);
      return { ...request.body, id, status: 'active' as const, platformRole: null, teams: [] };
    },
  });

  api.patch('/people/:id', {
    config: managing,
    schema: {
      tags,
      summary: "Change a person's name or email address",
      params,
      body: z.strictObject({ name, email }).partial(),
      response,
    },
    async handler(request) {
      const caller = callerOf(request);
      const person = requirePerson(caller.access, request.params.id);
      const profile = await editPerson(services, caller, person.id, request.body);
      return personView(caller.access, { ...person, ...profile });
    },
  });

  api.post('/people/:id/enrolment-code', {
    config: managing,
    schema: {
      tags,
      summary: 'Make a one-time code with which a person gets a management token',
      params,
      response: { 201: enrolmentCodeSchema },
    },
    handler(request, reply) {
      const caller = callerOf(request);
      const { id } = requirePerson(caller.access, request.params.id);
      reply.status(201);
      return issueEnrolmentCode(services, caller, id);
    },
  });

  api.delete('/people/:id', {
    config: managing,
    schema: { tags, summary: 'Erase a person, for good', params, response: noContent },
    async handler(request, reply) {
      await erasePerson(services, callerOf(request), request.params.id);
      reply.status(204);
    },
  });
}

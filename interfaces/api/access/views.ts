import type { z } from 'zod';
import {
  credentialsOf,
  isActivePerson,
  teamsOf,
  type Access,
  type Asker,
} from '../../../domain/access/access.js';
import {
  credentialStatus,
  type CredentialKind,
  type Issued,
} from '../../../domain/access/credential.js';
import {
  permissionsIn,
  platformRole,
  policyOf,
  teamRole,
} from '../../../domain/access/permissions.js';
import type { Person, Profile } from '../../../domain/access/person.js';
import type { Team } from '../../../domain/access/team.js';
import { pageInMemory } from '../paging.js';
import type {
  credentialSchema,
  listQuery,
  memberSchema,
  personSchema,
  teamSchema,
} from './schemas.js';

export const personRef = ({ people }: Access, id: string) => ({
  id,
  name: people.get(id)?.name ?? id,
});

/** Orders by name, whatever its case, and tells namesakes apart. */
export const byName = ({ name, id }: { name: string; id: string }) =>
  `${name.toLowerCase()}\0${id}`;

function statusOf(access: Access, id: string) {
  if (access.people.get(id)?.erased) return 'erased';
  return isActivePerson(access, id) ? 'active' : 'suspended';
}

export function personView(
  access: Access,
  person: Person & Profile,
): z.output<typeof personSchema> {
  const { id, name, email, enrolment } = person;
  const teams = teamsOf(access, { type: 'user', id }).flatMap((team) => {
    const role = teamRole(team, id);
    return role ? [{ slug: team.slug, name: team.name, role }] : [];
  });
  return {
    id,
    name,
    email,
    status: statusOf(access, id),
    platformRole: platformRole(access, id) ?? null,
    enrolment: enrolment && { by: personRef(access, enrolment.by), at: enrolment.at },
    teams: teams.sort((a, b) => (a.slug < b.slug ? -1 : 1)),
  };
}

export const teamView = ({ access, actor }: Asker, team: Team): z.output<typeof teamSchema> => ({
  ...team,
  effectivePublishingPolicy: policyOf(access, team.slug),
  memberCount: Object.keys(team.members).length,
  role: teamRole(team, actor) ?? null,
  permissions: permissionsIn(access, actor, team.slug),
});

export const memberViews = (access: Access, team: Team): z.output<typeof memberSchema>[] =>
  Object.entries(team.members)
    .map(
      ([id, role]) =>
        ({
          ...personRef(access, id),
          email: access.people.get(id)?.email,
          status: statusOf(access, id),
          role,
        }) as const,
    )
    .sort((a, b) => (byName(a) < byName(b) ? -1 : 1));

export function credentialView(
  access: Access,
  credential: Issued & { revoked?: boolean },
): z.output<typeof credentialSchema> {
  const { id, name, scope, createdAt, expiresAt, issuedBy = '' } = credential;
  return {
    id,
    name,
    status: credentialStatus({ revoked: false, ...credential }, Date.now()),
    issuedBy: access.people.has(issuedBy) ? personRef(access, issuedBy) : undefined,
    createdAt,
    expiresAt,
    ...(scope && { clientId: scope.clientId, gateway: scope.gateway.slug }),
  };
}

/** Oldest first. */
export function credentialPage(
  access: Access,
  holder: string,
  kind: CredentialKind,
  query: z.output<typeof listQuery>,
) {
  const held = credentialsOf(access, holder, kind);
  const { items, next } = pageInMemory(held, query, ({ createdAt, id }) => createdAt + id);
  return { items: items.map((each) => credentialView(access, each)), next };
}

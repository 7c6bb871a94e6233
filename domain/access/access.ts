import type { Gateway } from '../gateway/gateway.js';
import type { Providers } from '../oauth/provider.js';
import { notFound } from '../refusal.js';
import {
  credentialDigest,
  isUsable,
  type Credential,
  type CredentialKind,
  type Holder,
} from './credential.js';
import type { Person, Profile } from './person.js';
import type { Platform } from './platform.js';
import type { Team } from './team.js';

/** The access rules at one moment. A part that has not changed stays the same object. */
export interface Access {
  readonly platform: Platform;
  readonly people: ReadonlyMap<string, Person & Profile>;
  readonly teams: ReadonlyMap<string, Team>;
  readonly gateways: ReadonlyMap<string, Gateway>;
  readonly providers: Providers;
  /** The key is the digest of the credential's secret. */
  readonly credentials: ReadonlyMap<string, Credential>;
}

/** A person who asks for something, and the access rules that were confirmed for that request. */
export interface Asker {
  readonly access: Access;
  readonly actor: string;
  readonly requestId: string;
  /** Set when the request's events are stored but the read models had not caught up in time. */
  lagging?: true;
}

/** The access rules with `team`, in the state that is being decided on, as their only team. */
export const accessWith = (access: Access, team: Team): Access => ({
  ...access,
  teams: new Map([[team.slug, team]]),
});

/** A person who has not been erased. */
export function requirePerson({ people }: Access, id: string): Person & Profile {
  const person = people.get(id);
  if (person?.erased !== false) throw notFound('person');
  return person;
}

/** An email address belongs to one person, in any letter case. */
export function personWithEmail({ people }: Access, email: string | undefined) {
  const wanted = email?.toLowerCase();
  return wanted
    ? [...people.values()].find((each) => each.email?.toLowerCase() === wanted)
    : undefined;
}

/** Every credential that a person or service account has ever held, or only those of `kind`. */
export const credentialsOf = ({ credentials }: Access, holder: string, kind?: CredentialKind) =>
  [...credentials.values()].filter(
    (each) => each.holder.id === holder && (kind === undefined || each.kind === kind),
  );

export function isActivePerson({ people, platform }: Access, id: string): boolean {
  return people.get(id)?.erased === false && !platform.suspended.includes(id);
}

function isActive(access: Access, holder: Holder): boolean {
  if (holder.type === 'user') return isActivePerson(access, holder.id);
  const team = access.teams.get(holder.team);
  return team?.archived === false && team.serviceAccounts.some(({ id }) => id === holder.id);
}

/** The credential with that digest, provided that it is of `kind` and works at `now`. */
export function workingCredential(
  access: Access,
  kind: CredentialKind,
  digest: string,
  now: number,
): Credential | undefined {
  const credential = access.credentials.get(digest);
  if (credential?.kind !== kind || !isUsable(credential, now)) return undefined;
  return isActive(access, credential.holder) ? credential : undefined;
}

export const authenticate = (access: Access, kind: CredentialKind, secret: string, now: number) =>
  workingCredential(access, kind, credentialDigest(secret), now);

/** The teams that `holder` belongs to, archived ones included. */
export function teamsOf({ teams }: Access, holder: Holder): Team[] {
  return [...teams.values()].filter(({ slug, members }) =>
    holder.type === 'user' ? Object.hasOwn(members, holder.id) : slug === holder.team,
  );
}

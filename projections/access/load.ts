import type { ISql } from 'postgres';
import type { Profiles } from '../../application/ports/profiles.js';
import type { Access } from '../../domain/access/access.js';
import { credentials } from '../../domain/access/credential.js';
import { people } from '../../domain/access/person.js';
import { platform } from '../../domain/access/platform.js';
import { teams } from '../../domain/access/team.js';
import { withChanges } from '../../domain/changes.js';
import {
  streamId,
  streamOf,
  type Aggregate,
  type Event,
  type Position,
} from '../../domain/events.js';
import { gateways } from '../../domain/gateway/gateway.js';
import { providers } from '../../domain/oauth/provider.js';

export interface AccessChange {
  readonly stream: string;
  readonly state: string | null;
}

export const NO_ACCESS: Access = {
  platform: platform.initial,
  people: new Map(),
  teams: new Map(),
  gateways: new Map(),
  providers: new Map(),
  credentials: new Map(),
};

const ERASED = { name: 'Erased person' };

export const loadAccessChanges = (tx: ISql, since: Position) =>
  tx<AccessChange[]>`select stream, state from access_states where position > ${since}`;

export async function applyAccessChanges(
  access: Access,
  changes: readonly AccessChange[],
  profiles: Profiles,
): Promise<Access> {
  if (changes.length === 0) return access;
  const changed = <State, E extends Event>(aggregate: Aggregate<State, E>) =>
    changes
      .filter(({ stream }) => stream.startsWith(streamOf(aggregate, '')))
      .map(({ stream, state }): [string, State] => [
        streamId(stream),
        state === null ? aggregate.initial : (JSON.parse(state) as State),
      ]);
  const persons = changed(people);
  const names = await profiles.load(persons.map(([id]) => id));
  return {
    platform: changed(platform)[0]?.[1] ?? access.platform,
    people: withChanges(
      access.people,
      persons.map(([id, person]) => [id, person && { ...person, ...(names.get(id) ?? ERASED) }]),
    ),
    teams: withChanges(access.teams, changed(teams)),
    gateways: withChanges(access.gateways, changed(gateways)),
    providers: withChanges(access.providers, changed(providers)),
    credentials: withChanges(
      access.credentials,
      changed(credentials).flatMap(([, issued]) => (issued ? [[issued.digest, issued]] : [])),
    ),
  };
}

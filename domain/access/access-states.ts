import { withChanges } from '../changes.js';
import { streamId, streamOf, type Aggregate, type Event } from '../events.js';
import { gateways } from '../gateway/gateway.js';
import { providers } from '../oauth/provider.js';
import type { Access } from './access.js';
import { credentials } from './credential.js';
import { people, type Profile } from './person.js';
import { platform } from './platform.js';
import { teams } from './team.js';

/** The kinds of stream that the access rules are made of. */
export const ACCESS_AGGREGATES = [
  platform,
  people,
  teams,
  credentials,
  gateways,
  providers,
] as unknown as readonly Aggregate<unknown, Event>[];

export const NO_ACCESS: Access = {
  platform: platform.initial,
  people: new Map(),
  teams: new Map(),
  gateways: new Map(),
  providers: new Map(),
  credentials: new Map(),
};

/** The folded state of a stream. A stream with none counts as if it had never been written. */
export interface StreamState {
  readonly stream: string;
  readonly state: unknown;
}

const ERASED = { name: 'Erased person' };

/** The id and state of each stream in `states` that belongs to `aggregate`. */
export const statesOf = <State, E extends Event>(
  aggregate: Aggregate<State, E>,
  states: readonly StreamState[],
) =>
  states
    .filter(({ stream }) => stream.startsWith(streamOf(aggregate, '')))
    .map(({ stream, state }) => [streamId(stream), (state ?? aggregate.initial) as State] as const);

/** Replaces the given streams' states in `access`. `profiles` are for the people among them. */
export function withStates(
  access: Access,
  states: readonly StreamState[],
  profiles: ReadonlyMap<string, Profile>,
): Access {
  if (states.length === 0) return access;
  const byDigest = statesOf(credentials, states).flatMap(([id, credential]) => {
    const known = credential ?? [...access.credentials.values()].find((each) => each.id === id);
    return known ? [[known.digest, credential] as const] : [];
  });
  const named = statesOf(people, states).map(
    ([id, person]) => [id, person && { ...person, ...(profiles.get(id) ?? ERASED) }] as const,
  );
  return {
    platform: statesOf(platform, states)[0]?.[1] ?? access.platform,
    people: withChanges(access.people, named),
    teams: withChanges(access.teams, statesOf(teams, states)),
    gateways: withChanges(access.gateways, statesOf(gateways, states)),
    providers: withChanges(access.providers, statesOf(providers, states)),
    credentials: withChanges(access.credentials, byDigest),
  };
}

import { mayStillAct, type Access, type Asker } from '../domain/access/access.js';
import {
  requireInTeam,
  requireOnPlatform,
  type PlatformPermission,
  type TeamPermission,
} from '../domain/access/permissions.js';
import { forbidden } from '../domain/refusal.js';
import type { Services } from './services.js';

/** Refuses an asker who may not do something to `target`, and gives what it found on the way. */
export type Authorise<Target, Found> = (
  services: Services,
  asker: Asker,
  target: Target,
) => Found | Promise<Found>;

/** Something that a person can ask for. `authorise` alone says whether they may, without acting. */
export interface UseCase<Target, Input extends unknown[], Result> {
  (services: Services, asker: Asker, target: Target, ...input: Input): Promise<Result>;
  readonly authorise: Authorise<Target, object>;
}

export interface Asked {
  readonly services: Services;
  readonly asker: Asker;
  /** Authorises again by the present rules, and gives them. Call it after waiting on a server. */
  readonly reauthorise: () => Promise<Access>;
}

/** Makes a use case, whose `act` cannot be reached but through its `authorise`. */
export function useCase<Target, Found extends object, Input extends unknown[], Result>(
  authorise: Authorise<Target, Found>,
  act: (asked: Asked & Found, ...input: Input) => Result | Promise<Result>,
): UseCase<Target, Input, Result> {
  async function perform(services: Services, asker: Asker, target: Target, ...input: Input) {
    async function reauthorise() {
      const access = await services.authority.confirmed();
      if (!mayStillAct(access, asker, Date.now())) throw forbidden('You have been suspended.');
      await authorise(services, { ...asker, access }, target);
      return access;
    }
    const found = await authorise(services, asker, target);
    return act({ ...found, services, asker, reauthorise }, ...input);
  }
  return Object.assign(perform, { authorise });
}

/** Lets anyone in: the use case concerns their own things, or judges once it has the input. */
export const anyPerson: Authorise<unknown, object> = () => ({});

const onPlatform =
  (permission: PlatformPermission): Authorise<unknown, object> =>
  (_, { access, actor }) => {
    requireOnPlatform(access, actor, permission);
    return {};
  };

export const asPlatformAdmin = onPlatform('manage_platform');

export const asPlatformReader = onPlatform('read_platform');

export const inTeam =
  (permission: TeamPermission): Authorise<{ team: string }, { team: string }> =>
  (_, { access, actor }, { team }) => ({
    team: requireInTeam(access, actor, team, permission).slug,
  });

/** Calls a use case with the services, which the caller does not get to hold. */
export type Perform = <Input extends unknown[], Result>(
  work: (services: Services, ...input: Input) => Result,
  ...input: Input
) => Result;

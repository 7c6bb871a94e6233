/**
 * The words of the tables beside this file. A `NAME.table.ts` exports
 *
 * - `rows`: `{'METHOD /path/{as}/in/openapi': row}`. A key can end in a query, and in ` #remark`,
 *   so that one route can have several rows.
 * - `setUp(world)`, if it needs fixtures. A `{parameter}` is filled from `world.ids`, by the path
 *   segment before it: `/servers/{slug}` takes `world.ids.servers`.
 *
 * A GET is sent as it is. Any other method is sent with a body of a type that the API does not
 * read, so it gets 415 exactly if its guard lets it in, and changes nothing. A route that decides
 * in its handler needs real requests instead: give its row `send(world, role)`, which returns
 * `{path?, body?}` for a request that succeeds if the role may make it.
 *
 * `world` has `ledger` (the first admin), `as[role]` (API clients), `fixture` and `ids`.
 */

export const TEAM_ROLES = ['member', 'editor', 'admin', 'owner'];
export const PLATFORM = ['platformAdmin', 'auditor'];
export const PEOPLE = [...TEAM_ROLES, ...PLATFORM, 'outsider'];
/** Each of these gets 401 from any route that is not public. */
export const STRANGERS = ['suspended', 'gatewayKey', 'enrolmentCode', 'nobody'];

/** A team role and those above it. */
export const from = (role) => TEAM_ROLES.slice(TEAM_ROLES.indexOf(role));

export const anyone = { allowed: [...PEOPLE, ...STRANGERS] };
export const signedIn = { allowed: PEOPLE };

/** Every other person gets 403. */
export const only = (...roles) => ({ allowed: roles.flat() });

/**
 * Of a team's things: an outsider gets 404 and every other person 403. Once the team is archived,
 * all but a GET gets 409, unless the row has `evenArchived`.
 */
export const inTeam = (...roles) => ({ ...only(...roles), hidden: ['outsider'], ofTeam: true });

/** Every other person gets 404. */
export const hiddenFromAllBut = (...roles) => ({ ...only(...roles), hidden: PEOPLE });

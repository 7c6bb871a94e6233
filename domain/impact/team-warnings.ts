import type { Access } from '../access/access.js';
import { anyCanGetIn, type WaysIn } from '../access/getting-in.js';
import type { Team } from '../access/team.js';
import { NO_REVIEWER, teamsWithoutReviewer } from './reviewers.js';

const NO_OWNER =
  'No owner of this team can get in. A platform admin can appoint another, or help one to sign in.';

/** What nobody can do for `team` as things stand. `ways` covers its owners. */
export function teamWarnings(access: Access, ways: WaysIn, team: Team) {
  const hasOwner = team.archived || anyCanGetIn(access, ways, team.owners.keys());
  const hasReviewer = !teamsWithoutReviewer(access).some(({ slug }) => slug === team.slug);
  const noReviewer = `Nobody can approve this team’s servers. ${NO_REVIEWER}`;
  return [
    ...(hasOwner ? [] : [{ code: 'no_owner', message: NO_OWNER }]),
    ...(hasReviewer ? [] : [{ code: 'no_reviewer', message: noReviewer }]),
  ];
}

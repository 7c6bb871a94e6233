import fc from 'fast-check';
import t from 'tap';
import { NO_ACCESS } from '../../../domain/access/access-states.js';
import { acceptInvitation, invite } from '../../../domain/access/invitation-decisions.js';
import { platform } from '../../../domain/access/platform.js';
import { createTeam, removeMember, setRole } from '../../../domain/access/team-decisions.js';
import { TEAM_ROLES, teams } from '../../../domain/access/team.js';
import { Refusal } from '../../../domain/refusal.js';

const PEOPLE = ['a', 'b', 'newcomer', 'suspended', 'platform'];
const first = teams.fold(
  undefined,
  createTeam(undefined, { slug: 'tools', name: 'Tools', owner: 'a' }),
);

/** It never moves on from `first`, as a replica's snapshot may not have. */
const access = {
  ...NO_ACCESS,
  platform: platform.fold(platform.initial, [
    { type: 'PlatformRoleChanged', data: { person: 'platform', role: 'admin' } },
    { type: 'PersonSuspended', data: { person: 'suspended' } },
  ]),
  people: NO_ACCESS.people.with(PEOPLE.map((id) => [id, { id, name: id, erased: false }])),
  teams: NO_ACCESS.teams.with([['tools', first]]),
};

const ASKERS = ['a', 'b', 'platform'];
const ways = { now: 0, hasProvider: false, admitted: new Set([...ASKERS, 'suspended']) };

const anybody = fc.constantFrom(...PEOPLE);
const step = fc.record({
  verb: fc.constantFrom('set', 'remove', 'invite'),
  actor: fc.constantFrom(...ASKERS),
  person: anybody,
  role: fc.constantFrom(...TEAM_ROLES),
});

function decide(team, { verb, actor, person, role }) {
  if (verb === 'set') return setRole(team, { access, actor }, ways, person, role);
  if (verb === 'remove') return removeMember(team, { access, actor }, ways, person);
  const invitation = { id: 'i', role, invitedBy: actor, expiresAt: new Date(1).toISOString() };
  const sent = invite(
    team,
    { access, actor },
    { invitation, email: 'x@example.com', earlier: [] },
    0,
  );
  return [...sent, ...acceptInvitation(teams.fold(team, sent), { access, actor: person }, 'i', 0)];
}

const owners = ({ members }) => PEOPLE.filter((id) => members.get(id) === 'owner');

t.test(
  'whatever is tried, an owner who can get in remains, and only those entitled change roles',
  async (t) => {
    let changesOfOwner = 0;
    const property = fc.property(fc.array(step, { minLength: 20, maxLength: 40 }), (steps) => {
      let team = first;
      for (const each of steps) {
        const before = team;
        try {
          team = teams.fold(team, decide(team, each));
        } catch (error) {
          if (error instanceof Refusal) continue;
          throw error;
        }
        const role = each.actor === 'platform' ? 'owner' : before.members.get(each.actor);
        const isLeaving = each.verb === 'remove' && each.actor === each.person;
        const ownersChanged = String(owners(team)) !== String(owners(before));
        if (ownersChanged) changesOfOwner++;
        const willDo = each.actor === 'platform' ? [...ASKERS, 'newcomer'] : ASKERS;
        if (ownersChanged && !owners(team).some((id) => willDo.includes(id))) return false;
        if (ownersChanged && role !== 'owner') return false;
        if (!isLeaving && role !== 'admin' && role !== 'owner') return false;
      }
      return true;
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
    t.ok(changesOfOwner > 50, 'the runs reach the rule');
  },
);

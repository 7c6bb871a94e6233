import fc from 'fast-check';
import t from 'tap';
import { NO_ACCESS } from '../../../domain/access/access-states.js';
import { platform } from '../../../domain/access/platform.js';
import { teams } from '../../../domain/access/team.js';
import { followGroups } from '../../../domain/sign-in/groups.js';
import { localPath } from '../../../domain/sign-in/session.js';
import { readSettings } from '../../../infrastructure/settings.js';

t.test('the way back after signing in never leaves the site', async (t) => {
  const piece = fc.constantFrom('/', '\\', '\t', '\n', ' ', '.', '@', ':', 'a', 'https:', '%2f');
  const site = 'https://ledger.example.com';
  const stays = (next) => new URL(localPath(next), site).origin === site;
  t.doesNotThrow(() =>
    fc.assert(fc.property(fc.string({ unit: piece }), stays), { seed: 1, numRuns: 3000 }),
  );
  t.equal(localPath('/servers?q=a%20b'), '/servers?q=a%20b');
});

t.test(
  'groups never take away the last owner who can get in, nor add to an archived team',
  async (t) => {
    const team = teams.fold(undefined, [
      { type: 'TeamCreated', data: { slug: 'tools', name: 'Tools', owner: 'a' } },
      { type: 'MemberRoleSet', data: { person: 'b', role: 'owner' } },
    ]);
    function follow(state, person, role, { email, suspended = [] } = {}) {
      const access = {
        ...NO_ACCESS,
        platform: { ...platform.initial, suspended: platform.initial.suspended.with(suspended) },
        people: NO_ACCESS.people.with(
          ['a', 'b'].map((id) => [id, { id, name: id, erased: false, email }]),
        ),
      };
      const ways = { now: 0, hasProvider: true, admitted: new Set(['a']) };
      return followGroups(state, { access, actor: 'system' }, ways, person, role).map(
        (e) => e.type,
      );
    }
    const email = 'owner@example.com';
    t.same(follow(team, 'a', undefined), [], 'the provider cannot find the other');
    t.same(follow(team, 'a', 'member', { email, suspended: [['b', true]] }), []);
    t.same(follow(team, 'a', 'member', { email }), ['MemberRoleSet']);
    const archived = { ...team, archived: true };
    t.same(follow(archived, 'c', 'member'), []);
    t.same(follow(archived, 'b', undefined), ['MemberRemoved']);
  },
);

t.test('group rules are read as people write them, or refused by number', async (t) => {
  const rules = (OIDC_GROUP_TEAMS) => readSettings({ OIDC_GROUP_TEAMS }).OIDC_GROUP_TEAMS;
  t.strictSame(rules('Support staff = support;\r\nCN=SRE,OU=Groups=platform : editor;'), [
    { group: 'Support staff', team: 'support', role: 'member' },
    { group: 'CN=SRE,OU=Groups', team: 'platform', role: 'editor' },
  ]);
  for (const wrong of ['sre', 'sre=platform:boss', 'sre=Platform', 'sre=platform,qa=tests']) {
    t.throws(() => rules(`a=b; ${wrong}`), /OIDC_GROUP_TEAMS .* rule 2 is not/, wrong);
  }
});

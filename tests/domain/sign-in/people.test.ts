import fc from 'fast-check';
import t from 'tap';
import { followGroups } from '../../../domain/sign-in/groups.js';
import { localPath } from '../../../domain/sign-in/session.js';
import { SortedMap } from '../../../domain/sorted-map.js';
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

t.test('groups never take away a last owner, nor add to an archived team', async (t) => {
  const members = SortedMap.empty().with([['a', 'owner']]);
  const team = { members, owners: new Set(['a']) };
  t.strictSame(followGroups(team, 'a', undefined), []);
  t.strictSame(followGroups(team, 'a', 'member'), []);
  const archived = { ...team, archived: true, members: members.with([['b', 'member']]) };
  t.strictSame(followGroups(archived, 'c', 'member'), []);
  t.match(followGroups(archived, 'b', undefined), [{ type: 'MemberRemoved' }]);
});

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

import t from 'tap';
import { startFixture, tool } from '../support/fixture-server.js';
import { startLedger } from '../support/ledger.js';

const ledger = await startLedger(t);

const inSnapshot = (slug) =>
  [...ledger.core.services.snapshot.current().catalog.values()].find(({ server }) => server.slug === slug);
const resource = (name, rest = {}) => ({ name, uri: `memo:${name}`, ...rest });

t.test('the snapshot names what is listed or was approved, and is served to nobody', async (t) => {
  const resources = [resource('kept'), resource('left'), resource('odd', { size: 'large' })];
  const fixture = await startFixture(t, { resources, tools: [tool('a')] });
  await ledger.publish('withheld', fixture);
  const withheldAfter = async (...listed) => {
    fixture.resources = listed;
    await ledger.refresh('withheld');
    return inSnapshot('withheld').withheld.map(({ name }) => name);
  };
  t.strictSame(inSnapshot('withheld').withheld, [{ kind: 'resource', name: 'memo:odd' }]);
  const [kept, left] = resources;
  t.same(await withheldAfter(kept, resource('passing')), ['memo:left', 'memo:odd']);
  t.same(await withheldAfter(kept, left), ['memo:odd'], 'its own team is served what returns');
  t.same(await withheldAfter(kept), ['memo:left', 'memo:odd']);
});

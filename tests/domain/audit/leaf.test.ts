import fc from 'fast-check';
import t from 'tap';
import { callLeaf } from '../../../domain/audit/call-seal.js';
import { entryOf, leafOf } from '../../../domain/audit/leaf.js';
import { AGGREGATES } from '../../../domain/streams.js';
import { CALL } from '../../support/signed-log.js';

const event = {
  id: 'e1',
  stream: 'server-docs',
  revision: 3,
  position: '0042',
  type: 'SettingsChanged',
  data: { timeoutSeconds: 5, name: 'Café\n\0' },
  metadata: {
    version: 1,
    actor: 'p1',
    at: '2026-03-01T12:00:00.000Z',
    requestId: 'r1',
    audit: {
      action: 'server.update',
      target: { type: 'server', id: 's1', slug: 'docs' },
      team: 'tools',
      server: 'docs',
      before: { name: 'Docs' },
    },
  },
};

// Checkpoints that auditors keep depend on these bytes. A new format needs a new `v`.
t.test('the bytes of a leaf never change', async (t) => {
  t.equal(
    leafOf(entryOf(event, 7)),
    '{"action":"server.update","actor":"p1","after":{"name":"Café\\n\\u0000","timeoutSeconds":5},' +
      '"at":"2026-03-01T12:00:00.000Z","before":{"name":"Docs"},"event":{"id":"e1","revision":3,' +
      '"stream":"server-docs","type":"SettingsChanged","version":1},"index":7,"requestId":"r1",' +
      '"server":"docs","target":{"id":"s1","slug":"docs","type":"server"},"team":"tools","v":1}',
  );
});

t.test("the bytes of a call's leaf never change, whatever records gain", async (t) => {
  t.equal(
    callLeaf({ ...CALL, fingerprint: 'f', addedLater: true }),
    '{"at":"2026-03-01T12:00:00.000Z","callerId":"caller","callerType":"user","capability":"add",' +
      '"credentialId":"key","fingerprint":"f","gateway":"agents","gatewayId":"g",' +
      '"gatewayTeam":null,"id":"call","kind":"tool","latencyMs":3,"name":"calc__add",' +
      '"outcome":"ok","reason":null,"requestBytes":80,"responseBytes":60,"server":"calc",' +
      '"serverId":"one","serverTeam":"tools","traceId":null}',
  );
});

t.test(
  "a leaf is one line of UTF-8, whatever the store's positions and order of keys",
  async (t) => {
    const reversed = (_, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
    const units = fc.string({ unit: fc.nat(0xffff).map((unit) => String.fromCharCode(unit)) });
    const data = fc.record({ value: fc.jsonValue(), note: units });
    const property = fc.property(data, fc.string(), (given, position) => {
      const written = { ...event, data: given };
      const moved = { ...JSON.parse(JSON.stringify(written), reversed), position };
      const leaf = leafOf(entryOf(written, 0));
      return leaf === leafOf(entryOf(moved, 0)) && leaf.isWellFormed() && !/[\r\n\0]/.test(leaf);
    });
    t.doesNotThrow(() => fc.assert(property, { seed: 1 }));
  },
);

/** Any state or data: each call, and each field but `cause`, gives it again. A copy has `fields`. */
function standIn(fields) {
  const special = { [Symbol.toPrimitive]: () => 'x', [Symbol.iterator]: () => [].values() };
  const anything = new Proxy(() => {}, {
    get: (_, key) => (typeof key === 'symbol' || key === 'cause' ? special[key] : anything),
    apply: () => anything,
    ownKeys: () => [...new Set(fields)],
    getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }),
  });
  return anything;
}

t.test('every type of event is an entry, but for those that change no state', async (t) => {
  const anything = standIn(['kind', 'holder']);
  const actions = AGGREGATES.flatMap(({ audit, events }) =>
    Object.keys(events).map((type) => [type, audit({ type, data: anything }, anything)?.action]),
  );
  t.has(Object.fromEntries(actions), {
    ServerApproved: 'server.approve',
    TeamArchived: 'team.archive',
  });
  const silent = actions.filter(([, action]) => !/^[a-z_]+\.[a-z_.]+$/.test(action ?? ''));
  t.same(silent.map(([type]) => type).sort(), [
    'DefinitionStored',
    'HealthChecked',
    'UrlBlocked',
    'UrlUnblocked',
  ]);
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { z } from 'zod';
import { NO_ACCESS } from '../../domain/access/access-states.js';
import { entryOf } from '../../domain/audit/leaf.js';
import { namingOf } from '../../domain/audit/naming.js';
import { inWords } from '../../domain/audit/words.js';
import { eventType } from '../../domain/events.js';
import { AGGREGATES, isOurStream, NEW_CATEGORY_PREFIX, readEvent } from '../../domain/streams.js';
import { upcast, versionToWrite } from '../../domain/upcast.js';
import { FIXTURES } from '../compatibility/fixture-files.js';

/** The JSON Schema of each event type of the first release, by category. Never edit that file. */
const FIRST = JSON.parse(readFileSync(join(FIXTURES, 'first-events.json'), 'utf8'));

const METADATA = { version: 1, actor: 'system', at: '2026-01-01T00:00:00.000Z', requestId: 'r' };
const stored = (stream, type, data, metadata = {}) => ({
  id: 'id',
  stream,
  revision: 4,
  type,
  data,
  metadata: { ...METADATA, ...metadata },
});

/** Any value that a JSON Schema of `FIRST` allows, with its fields in any order and one more. */
function valuesOf(schema) {
  const { type, properties = {}, required = [], anyOf = schema.oneOf, allOf } = schema;
  if (anyOf) return fc.oneof(...anyOf.map(valuesOf));
  if (allOf) return fc.tuple(...allOf.map(valuesOf)).map((parts) => Object.assign({}, ...parts));
  if ('const' in schema) return fc.constant(schema.const);
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (type === 'null') return fc.constant(null);
  if (type === 'boolean') return fc.boolean();
  if (type === 'number') return fc.double({ noNaN: true, noDefaultInfinity: true });
  if (type === 'string') return fc.string({ unit: 'binary' });
  if (type === 'array') return fc.array(valuesOf(schema.items), { maxLength: 3 });
  if (schema.propertyNames) {
    return fc.dictionary(valuesOf(schema.propertyNames), valuesOf(schema.additionalProperties));
  }
  const fields = Object.entries(properties).map(([name, each]) => [name, valuesOf(each)]);
  return fc
    .record({ later: fc.nat(), ...Object.fromEntries(fields) }, { requiredKeys: required })
    .map(Object.entries)
    .chain((entries) => fc.shuffledSubarray(entries, { minLength: entries.length }))
    .map(Object.fromEntries);
}

t.test('only the types of the first release begin at version 1', async (t) => {
  for (const { category, events } of AGGREGATES) {
    const atOne = Object.keys(events).filter((type) => events[type].firstVersion < 2);
    t.same(atOne.sort(), Object.keys(FIRST[category] ?? {}).sort(), category);
  }
});

t.test('a category that the first release lacks has the reserved prefix', async (t) => {
  const categories = AGGREGATES.map(({ category }) => category);
  const plain = categories.filter((category) => !category.startsWith(NEW_CATEGORY_PREFIX));
  t.same(plain.sort(), Object.keys(FIRST).sort());
  t.same(
    categories.filter((category) => !/^\w+$/.test(category)),
    [],
  );
});

t.test('whatever the first release could write is read, and left as it was stored', async (t) => {
  for (const [category, types] of Object.entries(FIRST)) {
    for (const [type, schema] of Object.entries(types)) {
      const property = fc.property(valuesOf(schema), (data) => {
        const event = stored(`${category}-a`, type, data);
        const text = JSON.stringify(event);
        const read = readEvent(event);
        const { laterVersions } = AGGREGATES.find((each) => each.category === category).events[
          type
        ];
        const isReshaped = laterVersions.some((later) => later.upcast);
        return JSON.stringify(event) === text && (isReshaped || JSON.stringify(read) === text);
      });
      t.doesNotThrow(() => fc.assert(property, { seed: 12, numRuns: 60 }), type);
    }
  }
});

const SECRET = 'not-for-messages';

for (const [what, event, cause] of [
  ['an unknown type', stored('server-a', 'ServerBlocked', { SECRET }), /its type is unknown/],
  ["another aggregate's type", stored('team-a', 'ServerDeleted', {}), /its type is unknown/],
  ['a type that every object has', stored('team-a', 'constructor', {}), /its type is unknown/],
  ['a later version', stored('team-a', 'TeamArchived', {}, { version: 99 }), /version 99 is unk/],
  ['a version before the first', stored('team-a', 'TeamArchived', {}, { version: 0 }), /ion 0/],
  ['a later category', stored(`${NEW_CATEGORY_PREFIX}later-a`, 'Made', {}), /its stream is unk/],
  ['no data', stored('server-a', 'ServerDeleted', null), /: data does not fit/],
  ['a missing field', stored('server-a', 'ServerApproved', { digest: SECRET }), /data\.fingerp/],
  ['a wrong value', stored('server-a', 'SettingsChanged', { enabled: SECRET }), /data\.enabled/],
  [
    'an unknown key of a record',
    stored('webhook-a', 'WebhookChanged', { events: { [SECRET]: 'now' } }),
    /data\.events does not fit/,
  ],
  ['no actor', stored('team-a', 'TeamArchived', {}, { actor: undefined }), /metadata\.actor/],
  ['a broken audit note', stored('team-a', 'TeamArchived', {}, { audit: {} }), /metadata\.audit/],
  ['no metadata', { ...stored('team-a', 'TeamArchived', {}), metadata: null }, /: metadata does/],
] as const) {
  t.test(`a reader stops at ${what}, and says where and why but not what`, async (t) => {
    const error = t.throws(() => readEvent(event), { kind: 'unavailable', message: cause });
    t.match(error.message, `at revision 4 of ${event.stream}`);
    t.notMatch(error.message, SECRET);
  });
}

t.test('streams are ours by name, those of later releases too', async (t) => {
  const ours = ['server-a', 'platform-settings', 'restore', `${NEW_CATEGORY_PREFIX}later-a`];
  const foreign = ['invoice-1', 'servers-a', 'my-server-a', 'teams', 'restore-1', '$$server-a'];
  t.same([...ours, ...foreign].filter(isOurStream), ours);
  for (const stream of foreign) t.equal(readEvent(stored(stream, 'Paid', {})), undefined, stream);
});

t.test('no fold takes an event that it does not know for another', async (t) => {
  for (const { category, events, initial, fold } of AGGREGATES) {
    const [[type, { schema: declared }]] = Object.entries(events);
    const schema = z.toJSONSchema(declared);
    const state = fold(initial, [{ type, data: fc.sample(valuesOf(schema), { seed: 1 })[0] }]);
    t.throws(() => fold(state, [{ type: 'Unheard', data: {} }]), /no rule .* Unheard/, category);
  }
});

t.test('every event that is an audit entry has words of its own, with no gap', async (t) => {
  const samples = ({ schema }) =>
    fc.sample(valuesOf(z.toJSONSchema(schema)), { seed: 3, numRuns: 20 });
  const unaudited = [];
  for (const { category, events, initial, fold, audit } of AGGREGATES) {
    const [[first, declared]] = Object.entries(events);
    const state = fold(initial, [{ type: first, data: samples(declared)[0] }]);
    for (const type of Object.keys(events)) {
      const entries = samples(events[type]).flatMap((data) => {
        const note = { audit: audit({ type, data }, state) };
        return entryOf(stored(`${category}-a`, type, data, note), 0) ?? [];
      });
      const reader = { access: NO_ACCESS, actor: 'reader' };
      const said = entries.map((entry) => inWords(entry, namingOf(reader, entry, { related: [] })));
      if (said.length === 0) unaudited.push(type);
      t.notMatch(said.join('\n'), /^System did |undefined|\[object /m, type);
    }
  }
  t.same(unaudited.sort(), ['DefinitionStored', 'HealthChecked', 'UrlBlocked', 'UrlUnblocked']);
});

const notes = {
  events: {
    Noted: eventType(
      2,
      z.object({ lines: z.array(z.string()), hidden: z.boolean().optional() }),
      { upcast: ({ text }) => ({ lines: text.split('\n') }) },
      { neededBy: ({ hidden }) => hidden === true },
    ),
  },
};
const noted = (version, data) => upcast(notes, stored('note-a', 'Noted', data, { version })).data;

t.test('an earlier version is upcast through each later one, and then validated', async (t) => {
  t.same(noted(2, { text: 'a\nb' }), { lines: ['a', 'b'] });
  t.same(noted(3, { lines: ['a'] }), { lines: ['a'] });
  t.same(noted(4, { lines: [], hidden: true }), { lines: [], hidden: true });
  t.throws(() => noted(2, { text: 7 }), { code: 'unreadable_event' });
  t.throws(() => noted(3, { text: 'a' }), /data\.lines does not fit/);
  t.throws(() => noted(5, { lines: [] }), /version 5 is unknown/);
});

t.test('a new shape raises the version always, a narrowing field only when set', async (t) => {
  const versionOf = (data) => versionToWrite(notes, { type: 'Noted', data });
  t.same([versionOf({ lines: [] }), versionOf({ lines: [], hidden: true })], [3, 4]);
});

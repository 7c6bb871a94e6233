import { binaryEvent } from '@eventstore/db-client';
import { NO_STREAM, RevisionConflict } from '../../../application/ports/event-store.js';
import { streamId } from '../../../domain/events.js';
import { connectEventStoreDb } from '../../../infrastructure/event-store/eventstoredb-event-store.js';
import { LOOK_ALIKE, otherApplication } from '../../support/eventstore-other-application.js';
import { silentLog } from '../../support/storage.js';
import { event, events, fails, follower, ids, newStream, readStream } from './fixtures.js';

/** An event of a type that is unknown here, whose audit note names `stream`. */
function audited(stream) {
  const { metadata, ...rest } = event();
  const audit = { action: 'test.run', target: { type: 'test', id: streamId(stream) } };
  return { ...rest, metadata: { ...metadata, audit } };
}

/** What the adapter must do on an EventStoreDB that others write to, real or not. */
export async function sharedServerContract(t, url) {
  const warnings = [];
  const store = connectEventStoreDb(url, { ...silentLog, warn: (...said) => warnings.push(said) });
  t.teardown(() => store.close());
  const other = otherApplication(t, url);

  /** Reading, `head` and following must all find exactly the events that `write` gives. */
  async function expectOnly(t, write) {
    const [first, last] = events(2);
    const { seen, reaches, stop } = follower(t, store, await store.head());
    const { position } = await store.append(newStream(), NO_STREAM, [first]);
    await reaches(first);
    const expected = ids(await write());
    const read = await store.readAll(position, 1000);
    t.strictSame(ids(read), expected);
    t.strictSame(ids(await store.readAll(position, 1)), expected.slice(0, 1));
    t.equal(await store.head(), read.at(-1)?.position ?? position);
    await store.append(newStream(), NO_STREAM, [last]);
    await reaches(last);
    t.strictSame(ids(seen), [first.id, ...expected, last.id]);
    await stop();
  }

  await t.test('a stream without one of our names is never ours', (t) =>
    expectOnly(t, async () => {
      for (const stream of ['invoice-1', 'person-1', 'server-A', 'team-a.b', 'platform-eu', 'x']) {
        await other.write(stream, 1, { metadata: LOOK_ALIKE });
        await other.write(stream, 1, audited(stream));
      }
      const scanned = binaryEvent({ type: 'Scanned', data: Buffer.from([0, 255]) });
      await other.client.appendToStream('invoice-1', scanned);
      return [];
    }),
  );

  for (const [what, take] of Object.entries({
    'plain events': (stream) => other.write(stream, 300),
    'look-alike metadata': (stream) => other.write(stream, 300, { metadata: LOOK_ALIKE }),
    "a copy of another stream's event": (stream) => other.write(stream, 2, audited('team-other')),
    'a tombstone': async (stream) => {
      await other.write(stream, 2, { metadata: LOOK_ALIKE });
      await other.client.tombstoneStream(stream);
    },
  })) {
    await t.test(`one of our names, taken with ${what}, reads as empty and is refused`, (t) =>
      expectOnly(t, async () => {
        const stream = newStream('team');
        await take(stream);
        t.strictSame(await readStream(store, stream), []);
        t.equal(await store.readLast(stream), undefined);
        const refusal = { kind: 'conflict', code: 'stream_taken', message: new RegExp(stream) };
        await t.rejects(store.append(stream, NO_STREAM, [audited(stream)]), refusal);
        return [];
      }),
    );
  }

  await t.test('foreign events inside our stream stop no append and hide no conflict', (t) =>
    expectOnly(t, async () => {
      const stream = newStream('server');
      const [registered, withdrawn, late] = [stream, stream, stream].map(audited);
      await store.append(stream, NO_STREAM, [registered]);
      await other.write(stream, 40);
      t.match(await store.readLast(stream), { id: registered.id, revision: 0 });
      const place = await store.append(stream, 0, [withdrawn]);
      t.equal(place.revision, 41);
      await other.write(stream, 1);
      t.strictSame(await store.append(stream, 0, [withdrawn]), place, 'a repeat writes nothing');
      for (const stale of [NO_STREAM, 0, 40]) {
        await fails(t, store.append(stream, stale, [late]), RevisionConflict);
      }
      t.strictSame(ids(await readStream(store, stream)), ids([registered, withdrawn]));
      return [registered, withdrawn];
    }),
  );

  await t.test('an event with our metadata inside our stream is never passed over', (t) =>
    expectOnly(t, async () => {
      const stream = newStream('server');
      await store.append(stream, NO_STREAM, [audited(stream)]);
      await other.write(stream, 1, { metadata: LOOK_ALIKE });
      const read = await readStream(store, stream);
      t.match(read, { length: 2, 1: { type: 'Sold' } });
      return read;
    }),
  );

  await t.test('an unknown event among checks counts only in a stream that we began', (t) =>
    expectOnly(t, async () => {
      const [ours, theirs] = [newStream('health'), newStream('health')];
      await store.append(ours, NO_STREAM, [{ ...event(), type: 'HealthChecked' }]);
      for (const stream of [ours, theirs]) await other.write(stream, 2, { metadata: LOOK_ALIKE });
      const read = await readStream(store, ours);
      t.equal(read.length, 3);
      return read;
    }),
  );

  await t.test('large appends reach a live follower whole, with no warning', async (t) => {
    for (let round = 0; round < 3; round++) {
      await expectOnly(t, async () => {
        const written = events(500);
        await store.append(newStream(), NO_STREAM, written);
        return written;
      });
    }
    t.strictSame(warnings, []);
  });
}

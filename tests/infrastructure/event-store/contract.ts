import {
  AppendTooLarge,
  appendSize,
  MAX_APPEND_BYTES,
  NO_STREAM,
  RevisionConflict,
  StoreUnavailable,
} from '../../../application/ports/event-store.js';
import { BATCH_BYTES, BATCH_EVENTS } from '../../../infrastructure/event-store/store-rules.js';
import {
  batchesOf,
  event,
  events,
  fails,
  follower,
  ids,
  newStream,
  readStream,
} from './fixtures.js';

const ofSize = (bytes) => event({ text: 'x'.repeat(bytes - appendSize(event({ text: '' }))) });
const increasing = (list) => list.every((e, n) => n === 0 || list[n - 1].position < e.position);

/**
 * What every event store must do. The log may hold earlier events, but has no other writer now.
 * `connect` gives another store on the same log. `faults`, where they can be caused:
 * - `holdAppend(stream, event)` gives `{ commit, rollBack }` for an append that is under way;
 * - `untilBlockedOrDone(append, followed)` waits until a second append can get no further;
 * - `loseReply(event)` loses the answer to that append, and gives a check that it did;
 * - `dropSubscriptions()`.
 */
export async function eventStoreContract(t, { store, connect, faults }) {
  await t.test('events are read back as written, with revisions from 0', async (t) => {
    const stream = newStream();
    const written = events(3);
    const first = await store.append(stream, NO_STREAM, written.slice(0, 2));
    const second = await store.append(stream, 1, written.slice(2));
    const read = await readStream(store, stream);
    t.strictSame(
      read.map(({ position, ...rest }) => rest),
      written.map((e, revision) => ({ ...e, stream, revision })),
    );
    t.strictSame(first, { revision: 1, position: read[1].position });
    t.strictSame(second, { revision: 2, position: read[2].position });
    t.ok(increasing(read));
    t.strictSame(await store.readLast(stream), read[2]);
    t.equal(await store.head(), second.position);
    t.strictSame(await readStream(store, stream, 1), read.slice(1));
    t.strictSame(await batchesOf(store.readStream(stream, 3)), []);
  });

  await t.test(
    'a position gives the id of the event there, and any other gives none',
    async (t) => {
      const stream = newStream();
      await store.append(stream, NO_STREAM, events(3));
      const read = await readStream(store, stream);
      for (const { id, position } of read) t.equal(await store.idAt(position), id);
      const moved = ({ position }, by) =>
        position.replaceAll(/\d+/g, (n) => String(BigInt(n) + by).padStart(n.length, '0'));
      for (const by of [1n, 7n, 100n, 10n ** 6n, 10n ** 12n]) {
        t.equal(await store.idAt(moved(read[2], by)), undefined, `${by} past the last event`);
      }
      t.equal(await store.idAt(read[0].position.replaceAll(/\d/g, '0')), undefined);
      await fails(t, store.idAt('elsewhere'), TypeError);
    },
  );

  await t.test('a trimmed health stream keeps its last event and its numbering', async (t) => {
    const stream = newStream('health');
    const revisions = async () => (await readStream(store, stream)).map((e) => e.revision);
    const checks = events(5).map((each) => ({ ...each, type: 'HealthChecked' }));
    const { position } = await store.append(stream, NO_STREAM, checks);
    await store.trim(stream, 2);
    t.strictSame(await revisions(), [2, 3, 4]);
    await store.trim(stream, 99);
    t.strictSame(await revisions(), [4]);
    t.equal(await store.head(), position);
    await fails(t, store.append(stream, NO_STREAM, events(1)), RevisionConflict);
    t.match(await store.append(stream, 4, events(1)), { revision: 5 });
    await store.trim(newStream('health'), 1);
    await fails(t, store.trim(newStream('server'), 1), TypeError);
  });

  await t.test('a missing stream is empty, whatever its name', async (t) => {
    for (const stream of [newStream(), '', '$user-admin', 'a-\0', 'a-\ud800', 'a-'.repeat(9000)]) {
      t.strictSame(await batchesOf(store.readStream(stream)), []);
      t.equal(await store.readLast(stream), undefined);
    }
  });

  await t.test('an append at any other revision conflicts and writes nothing', async (t) => {
    const stream = newStream();
    await fails(t, store.append(stream, 0, events(1)), RevisionConflict);
    const { position } = await store.append(stream, NO_STREAM, events(2));
    for (const revision of [NO_STREAM, 0, 2]) {
      await fails(t, store.append(stream, revision, events(2)), RevisionConflict);
    }
    t.equal(await store.head(), position);
  });

  await t.test('a repeated append succeeds and writes nothing, even later on', async (t) => {
    const stream = newStream();
    const [a, b, c] = events(3);
    const result = await store.append(stream, NO_STREAM, [a, b]);
    t.strictSame(await store.append(stream, NO_STREAM, [a, b]), result);
    await fails(t, store.append(stream, NO_STREAM, [a, b, c]), RevisionConflict);
    await fails(t, store.append(stream, NO_STREAM, [b, a]), RevisionConflict);
    await store.append(stream, 1, [c]);
    t.strictSame(await store.append(stream, NO_STREAM, [a, b]), result);
    t.strictSame(ids(await readStream(store, stream)), ids([a, b, c]));
  });

  await t.test('a malformed append is refused before anything is written', async (t) => {
    const head = await store.head();
    const stream = newStream();
    for (const append of [
      [stream, NO_STREAM, []],
      [stream, -2, events(1)],
      [stream, undefined, events(1)],
      [stream, NO_STREAM, [event(), { ...event(), id: 'one' }]],
      [stream, NO_STREAM, [event(), event({ n: 1n })]],
      [stream, NO_STREAM, [{ ...event(), data: undefined }]],
      [stream, NO_STREAM, [{ ...event(), type: '$metadata' }]],
      ['$settings', NO_STREAM, events(1)],
      ['invoice-1', NO_STREAM, events(1)],
      ['person-1', NO_STREAM, events(1)],
    ]) {
      await fails(t, store.append(...append), TypeError);
    }
    await fails(t, store.readAll('elsewhere', 1), TypeError);
    t.equal(await store.head(), head);
  });

  await t.test('awkward text and keys survive in data and metadata', async (t) => {
    const text = String.raw`{"__proto__":{"a":1},"z":"\u0000 \ud83d \udc00 😀 \\ \" {,} NULL","a":1e+21}`;
    const written = event(JSON.parse(text));
    written.metadata = { ...written.metadata, audit: { after: JSON.parse(text) } };
    const stream = `${newStream()} é'😀`;
    const head = await store.head();
    await store.append(stream, NO_STREAM, [written]);
    for (const read of [await store.readLast(stream), ...(await store.readAll(head, 1))]) {
      t.equal(read.stream, stream);
      t.equal(JSON.stringify(read.data), text);
      t.equal(JSON.stringify(read.metadata.audit.after), text);
    }
  });

  await t.test('an append may fill the size limit but not pass it', async (t) => {
    const stream = newStream();
    const half = MAX_APPEND_BYTES / 2;
    const tooLarge = [ofSize(half), ofSize(half + 1)];
    await fails(t, store.append(stream, NO_STREAM, tooLarge), AppendTooLarge);
    t.match(await store.append(stream, NO_STREAM, [ofSize(half), ofSize(half)]), { revision: 1 });
  });

  await t.test('batches of large events are bounded by size, and miss none', async (t) => {
    const stream = newStream();
    const head = await store.head();
    const size = 1_000_000;
    const fit = Math.ceil(BATCH_BYTES / size);
    for (let n = 0; n <= fit; n++) await store.append(stream, n - 1, [ofSize(size)]);
    const batches = await batchesOf(store.readStream(stream));
    t.strictSame(
      batches.map((batch) => batch.length),
      [fit, 1],
    );
    t.strictSame(ids(await store.readAll(head, 100)), ids(batches[0]));
  });

  await t.test('a stream longer than a batch is read and followed whole', async (t) => {
    const stream = newStream();
    const head = await store.head();
    const written = events(BATCH_EVENTS + 1);
    await store.append(stream, NO_STREAM, written);
    t.equal(ids(await readStream(store, stream)).join(), ids(written).join());
    const { seen, reaches } = follower(t, store, head);
    await reaches(written.at(-1));
    t.equal(ids(seen).join(), ids(written).join());
  });

  await t.test('the log is read in pages that start after a position', async (t) => {
    let position = await store.head();
    const written = events(7);
    for (const e of written) await store.append(newStream(), NO_STREAM, [e]);
    const pages = [];
    for (let page; (page = await store.readAll(position, 3)).length > 0;) {
      pages.push(ids(page));
      position = page.at(-1).position;
    }
    t.strictSame(
      pages,
      [0, 3, 6].map((n) => ids(written.slice(n, n + 3))),
    );
    t.equal(await store.head(), position);
    t.match(await store.readAll(undefined, 1), [{ stream: /^[a-z]/, metadata: { actor: String } }]);
  });

  await t.test('of writers that race for one revision, exactly one wins', async (t) => {
    const stream = newStream();
    const stores = [store, await connect(t)];
    const outcomes = await Promise.allSettled(
      events(12).map((e, n) => stores[n % 2].append(stream, NO_STREAM, [e, event()])),
    );
    t.equal(outcomes.filter(({ status }) => status === 'fulfilled').length, 1);
    t.equal(outcomes.filter(({ reason }) => reason instanceof RevisionConflict).length, 11);
    t.equal((await readStream(store, stream)).length, 2);
  });

  await t.test(
    'a follower sees concurrent appends once each, in the order of the log',
    async (t) => {
      const head = await store.head();
      await store.append(newStream(), NO_STREAM, events(2));
      const { seen, reaches } = follower(t, store, head);
      const stores = [store, await connect(t)];
      const write = async (_, writer) => {
        const stream = newStream();
        for (let n = 0; n < 8; n++) await stores[writer % 2].append(stream, 2 * n - 1, events(2));
      };
      await Promise.all(Array.from({ length: 6 }, write));
      const log = await store.readAll(head, 1000);
      t.equal(log.length, 2 + 6 * 8 * 2);
      await reaches(log.at(-1));
      t.equal(JSON.stringify(seen), JSON.stringify(log));
      t.ok(increasing(seen));
    },
  );

  await t.test('following ends on its signal, and when the store is closed', async (t) => {
    const other = await connect(t);
    const head = await store.head();
    const [aborted, closed] = [follower(t, store, head), follower(t, other, head)];
    const [first, second] = events(2);
    await store.append(newStream(), NO_STREAM, [first]);
    await Promise.all([aborted.reaches(first), closed.reaches(first)]);
    await aborted.stop();
    await other.close();
    await closed.ended;
    await store.append(newStream(), NO_STREAM, [second]);
    t.strictSame(ids([...aborted.seen, ...closed.seen]), ids([first, first]));
    await fails(t, other.head(), StoreUnavailable);
  });

  if (!faults) return;

  await t.test('a delayed commit is not skipped, and a rollback leaves no trace', async (t) => {
    const head = await store.head();
    const { seen, reaches } = follower(t, store, head);
    const [slow, overtaking, undone, later, last] = events(5);
    for (const [held, other, end] of [
      [slow, overtaking, 'commit'],
      [undone, later, 'rollBack'],
    ]) {
      const append = await faults.holdAppend(newStream(), held);
      const racing = store.append(newStream(), NO_STREAM, [other]);
      await faults.untilBlockedOrDone(racing, () => reaches(other));
      await append[end]();
      await racing;
    }
    await store.append(newStream(), NO_STREAM, [last]);
    await reaches(last);
    t.strictSame(ids(seen).sort(), ids([slow, overtaking, later, last]).sort());
    t.strictSame(seen, await store.readAll(head, 10));
  });

  await t.test('an append whose reply is lost succeeds, and is written once', async (t) => {
    const stream = newStream();
    const written = events(2);
    const wasLost = faults.loseReply(written[0]);
    const result = await store.append(stream, NO_STREAM, written);
    t.ok(wasLost());
    const read = await readStream(store, stream);
    t.strictSame(ids(read), ids(written));
    t.strictSame(result, { revision: 1, position: read[1].position });
  });

  await t.test('a dropped subscription resumes with no gap and no repeat', async (t) => {
    const { seen, reaches } = follower(t, store, await store.head());
    const written = events(3);
    for (const e of written) {
      await store.append(newStream(), NO_STREAM, [e]);
      await reaches(e);
      if (e !== written.at(-1)) await faults.dropSubscriptions();
    }
    t.strictSame(ids(seen), ids(written));
  });
}

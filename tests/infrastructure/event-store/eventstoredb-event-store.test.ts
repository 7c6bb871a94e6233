import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { status } from '@grpc/grpc-js';
import t from 'tap';
import {
  AppendTooLarge,
  NO_STREAM,
  StoreUnavailable,
} from '../../../application/ports/event-store.js';
import { checkAcls } from '../../../infrastructure/doctor/acl-check.js';
import { connectEventStoreDb } from '../../../infrastructure/event-store/eventstoredb-event-store.js';
import { StartupError } from '../../../infrastructure/startup-error.js';
import { otherApplication } from '../../support/eventstore-other-application.js';
import { startStandIn } from '../../support/eventstore-stand-in.js';
import { eventually } from '../../support/eventually.js';
import { silentLog } from '../../support/storage.js';
import { eventStoreContract } from './contract.js';
import { event, events, fails, follower, ids, newStream, readStream } from './fixtures.js';
import { sharedServerContract } from './shared-server-contract.js';

function connect(t, url) {
  const store = connectEventStoreDb(url, silentLog);
  t.teardown(() => store.close());
  return store;
}

async function start(t, options = {}) {
  const standIn = await startStandIn(options);
  t.teardown(() => standIn.stop());
  return { standIn, store: connect(t, standIn.url) };
}

const realUrl = process.env.TEST_EVENTSTORE_URL;

await t.test('a real server', { skip: !realUrl && 'TEST_EVENTSTORE_URL is not set' }, async (t) => {
  const store = connect(t, realUrl);
  await eventStoreContract(t, { store, connect: (t) => connect(t, realUrl) });
  await sharedServerContract(t, realUrl);
});

await t.test('the stand-in', async (t) => {
  const { standIn, store } = await start(t);
  const { counts } = standIn;
  t.equal(await store.head(), undefined, 'a log of system events has no head');
  t.strictSame(await store.readAll(undefined, 10), []);
  const drops = [status.ABORTED, status.OK];
  await eventStoreContract(t, {
    store,
    connect: (t) => connect(t, standIn.url),
    faults: {
      async holdAppend(stream, event) {
        const [before, held] = [counts.appends, standIn.holdNextAppend()];
        const done = store.append(stream, NO_STREAM, [event]).catch(() => {});
        await eventually('the held append', () => counts.appends > before);
        return { commit: () => (held.commit(), done), rollBack: () => (held.fail(), done) };
      },
      untilBlockedOrDone: (append, followed) => append.then(followed),
      loseReply() {
        const before = counts.appends;
        standIn.loseNextReply();
        return () => counts.appends === before + 2;
      },
      async dropSubscriptions() {
        await eventually('a subscription', standIn.subscribers);
        standIn.dropSubscriptions(drops.shift());
      },
    },
  });
  t.equal(counts.inexactAppends, 0, 'every append names an exact revision');
  t.ok(await eventually('no open call', () => standIn.openReads() === 0), 'no call is left open');
});

await t.test('the stand-in, shared with another application', async (t) => {
  const { standIn } = await start(t);
  await sharedServerContract(t, standIn.url);
  t.ok(standIn.counts.tooSlow > 0, 'a large append did drop the subscription');
});

await t.test('foreign events stay on the server, which searches them only once', async (t) => {
  const { standIn, store } = await start(t);
  const { counts } = standIn;
  const other = otherApplication(t, standIn.url);
  const written = events(2);
  for (const e of written) {
    await other.write('order-1', 1000);
    await store.append(newStream(), NO_STREAM, [e]);
  }
  await other.write('person-17', 1000);
  const head = await store.head();
  t.match(await store.readAll(undefined, 10), [written[0], { ...written[1], position: head }]);
  t.ok(counts.eventsRead < 20, `${counts.eventsRead} were sent`);

  const searched = counts.eventsSearched;
  t.equal(await store.head(), head);
  t.strictSame(await store.readAll(head, 100), []);
  await other.write('order-1', 3);
  t.equal(await store.head(), head);
  t.ok(counts.eventsSearched - searched < 20);
});

await t.test('a log that the server fails to read is never taken for an empty one', async (t) => {
  const { standIn, store } = await start(t);
  standIn.failReads();
  await fails(t, store.head(), StoreUnavailable);
  await fails(t, store.readAll(undefined, 1), StoreUnavailable);
});

await t.test('a long search is no outage while the server answers', async (t) => {
  const { standIn } = await start(t);
  const store = connect(t, `${standIn.url}&defaultDeadline=600`);
  const { position } = await store.append(newStream(), NO_STREAM, events(1));
  await otherApplication(t, standIn.url).write('order-1', 1);
  const { counts } = standIn;
  standIn.holdSearches(eventually('twice the deadline', () => counts.eventsRead > 6));
  t.equal(await store.head(), position);
});

await t.test('no event is skipped when only foreign ones were rolled back', async (t) => {
  const { standIn, store } = await start(t);
  const { position } = await store.append(newStream(), NO_STREAM, events(1));
  const copy = standIn.copyLog();
  await otherApplication(t, standIn.url).write('order-1', 50);
  t.equal(await store.head(), position);
  standIn.putBackLog(copy);
  const written = event();
  await store.append(newStream(), NO_STREAM, [written]);
  t.strictSame(ids(await store.readAll(position, 10)), [written.id]);
});

await t.test('in a log that was put back, a position holds another event or none', async (t) => {
  const { standIn, store } = await start(t);
  const write = async (e) => (await store.append(newStream(), NO_STREAM, [e])).position;
  const [kept, lost, alsoLost] = events(3);
  const keptAt = await write(kept);
  const copy = standIn.copyLog();
  const [lostAt, alsoLostAt] = [await write(lost), await write(alsoLost)];
  standIn.putBackLog(copy);
  t.equal(await store.idAt(lostAt), undefined);
  const longer = event({ text: 'x'.repeat(2000) });
  t.equal(await write(longer), lostAt);
  t.equal(await store.idAt(keptAt), kept.id);
  t.equal(await store.idAt(lostAt), longer.id);
  t.equal(await store.idAt(alsoLostAt), undefined, 'which is now inside a record');
});

await t.test('no read is answered by a follower', async (t) => {
  const { standIn: leader, store } = await start(t);
  const { standIn: behind } = await start(t, { leader });
  const stream = newStream();
  const { position } = await store.append(stream, NO_STREAM, events(1));
  const viaFollower = () => connect(t, behind.url);
  t.equal(await viaFollower().head(), position);
  t.match(await viaFollower().readLast(stream), { position });
  t.match(await readStream(viaFollower(), stream), [{ position }]);
  t.match(await viaFollower().readAll(undefined, 1), [{ position }]);
  t.match(await viaFollower().append(stream, 0, events(1)), { revision: 1 });
  const cluster = `esdb://127.0.0.1:${behind.port},127.0.0.1:${leader.port}?tls=false`;
  t.match(await connect(t, cluster).readLast(stream), { revision: 1 }, 'gossip finds the leader');
});

await t.test('an answer without a position, or with a lower limit, is understood', async (t) => {
  const { standIn, store } = await start(t, { maxAppendSize: 1000 });
  standIn.omitNextPosition();
  const { position } = await store.append(newStream(), NO_STREAM, events(2));
  t.equal(position, await store.head());
  await fails(t, store.append(newStream(), NO_STREAM, events(20)), AppendTooLarge);
});

await t.test('an outage makes the store unavailable until the server is back', async (t) => {
  t.jobs = 3;
  for (const [outage, scheme] of [
    ['cut', 'esdb'],
    ['cut', 'esdb+discover'],
    ['freeze', 'esdb'],
  ]) {
    t.test(`${outage}, ${scheme}`, async (t) => {
      const { standIn } = await start(t);
      const options = '&defaultDeadline=300&maxDiscoverAttempts=1';
      const store = connect(t, standIn.url.replace('esdb', scheme) + options);
      const { reaches, seen } = follower(t, store, undefined);
      await eventually('a subscription', standIn.subscribers);
      const [stream, unknown] = [newStream(), event()];
      standIn[outage]();
      await Promise.all([
        fails(t, store.append(stream, NO_STREAM, [unknown]), StoreUnavailable),
        fails(t, store.append(stream, 7, events(200)), StoreUnavailable),
        fails(t, store.head(), StoreUnavailable),
        fails(t, readStream(store, stream), StoreUnavailable),
      ]);
      standIn.restore();
      await eventually('an answer', () =>
        store.append(stream, NO_STREAM, [unknown]).catch(() => {}),
      );
      await reaches(unknown);
      t.strictSame(ids(seen), ids([unknown]));
    });
  }
});

await t.test('a faulty URL is refused by name, and its password is never shown', async (t) => {
  const standIn = await startStandIn();
  t.teardown(() => standIn.stop());
  const host = `127.0.0.1:${standIn.port}`;
  const warnings = t.capture(console, 'warn');
  for (const url of [
    `http://admin:hunter2@${host}`,
    'esdb://admin:hunter2',
    `esdb://admin:hunter2%@${host}`,
    `esdb://admin:hunter2@${host}?tsl=false`,
    `esdb://admin:hunter2@${host}?tls=no`,
    `esdb://admin:hunter2@${host}?throwOnAppendFailure=false`,
    `esdb://admin:hunter2@${host}?tlsCAFile=missing.pem`,
  ]) {
    const error = await fails(t, (async () => connect(t, url))(), StartupError);
    t.match(error.message, /^EVENTSTORE_URL/);
    t.notMatch(inspect(error), /hunter2/);
  }
  connect(t, `esdb://admin:hunter2@${host}?tlsVerifyCert=false`);
  const printed = inspect(warnings.args());
  t.match(printed, /tlsVerifyCert/);
  t.notMatch(printed, /hunter2/);
});

const folder = mkdtempSync(join(tmpdir(), 'mcp-ledger-tls-'));
t.teardown(() => rmSync(folder, { recursive: true }));
const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert
  -subj /CN=localhost -addext subjectAltName=DNS:localhost`;
const noCertificate = spawnSync('openssl', request.split(/\s+/), { cwd: folder }).status !== 0;

await t.test('over TLS, calls sign in', { skip: noCertificate && 'needs openssl' }, async (t) => {
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(folder, name)));
  const { standIn } = await start(t, { tls: { key, cert, login: 'ledger:p@ss:/?word' } });
  const trust = `tlsCAFile=${encodeURIComponent(join(folder, 'cert'))}`;
  const as = (login) => connect(t, `esdb://${login}@localhost:${standIn.port}?${trust}`);
  const store = as(`ledger:${encodeURIComponent('p@ss:/?word')}`);
  const { reaches } = follower(t, store, undefined);
  await eventually('a subscription', standIn.subscribers);
  const written = event();
  await store.append(newStream(), NO_STREAM, [written]);
  await reaches(written);
  const error = await fails(t, as('ledger:hunter2').head(), StoreUnavailable);
  t.match(error.message, /denied access.*EVENTSTORE_URL/);
  t.notMatch(inspect(error, { depth: 9 }), /hunter2/);
});

await t.test(
  'doctor passes only ACLs that keep other users from changing the log',
  { skip: noCertificate && 'needs openssl' },
  async (t) => {
    const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(folder, name)));
    const { standIn } = await start(t, { tls: { key, cert, login: 'ledger:secret' } });
    const url = `esdb://ledger:secret@localhost:${standIn.port}?tlsCAFile=${join(folder, 'cert')}`;
    const other = otherApplication(t, url);
    const finds = async (status, message) => t.match(await checkAcls(url), [{ status, message }]);
    const set = ($userStreamAcl) => other.write('$settings', 1, { data: { $userStreamAcl } });

    await finds('warning', /may not read the ACLs/);
    await other.client.setStreamMetadata('$settings', { acl: { readRoles: ['ledger'] } });
    await finds('warning', /^Any user/);
    const closed = { $r: '$all', $w: ['ledger', 'operators'], $d: '$admins', $mw: 'ledger' };
    for (const right of ['$w', '$d', '$mw']) {
      for (const open of [undefined, '$all', ['ledger', '$all']]) {
        await set({ ...closed, [right]: open });
        await finds('warning', /^Any user/);
      }
    }
    await set(closed);
    await finds('ok', 'Only ledger, operators, $admins can change the log.');
  },
);

import { sweepConnections } from '../../../application/oauth/disconnect.js';
import { outcome } from '../../support/people.js';
import { startProtectedServer } from '../../support/protected-server.js';
import { APP } from './world.js';

export async function editing(t, world) {
  const { ledger, editor, member, view, stored } = world;
  const { sql } = ledger.core;

  async function published(t) {
    const setup = await world.served(t, { scopes: ['read'] });
    await member.connect(setup.slug);
    await world.publish(setup.slug);
    return setup;
  }

  /** Saves `settings`, and gives the effects, which the preview must have foretold. */
  async function edit(t, slug, settings) {
    const preview = await ledger.api('POST', `/servers/${slug}/edit-preview`, settings);
    const { effects } = await ledger.api('PATCH', `/servers/${slug}`, settings);
    t.strictSame(effects, preview.effects);
    return effects.map(({ code }) => code);
  }

  async function isSignedOut(t, { slug, issuer }) {
    t.equal(await stored(slug), 0);
    t.strictSame(issuer.revoked.toSorted(), issuer.issued.toSorted());
    t.equal((await view(slug)).reader, undefined);
  }

  const oauth = (rest) => ({ auth: { mode: 'oauth', ...rest } });

  await t.test('wider scopes go back to review, and sign nobody out', async (t) => {
    const { slug } = await published(t);
    const { digest } = await view(slug);
    t.strictSame(await edit(t, slug, oauth({ scopes: ['read', 'write'] })), ['returns_to_review']);
    t.has(await view(slug), { status: 'pending', reviewReason: 'scopes_widened', connections: 2 });
    t.equal(
      await outcome(ledger, 'POST', `/servers/${slug}/approve`, { digest }),
      '409 changed_since_review',
    );
    await world.publish(slug);
    t.strictSame(await edit(t, slug, oauth({ scopes: ['write'] })), []);
  });

  await t.test('a new secret for the same client is tried, and changes nothing else', async (t) => {
    const { slug, issuer } = await published(t);
    issuer.clients.get('app').secret = 'the second secret';
    t.strictSame(
      await edit(t, slug, oauth({ client: { ...APP, clientSecret: 'the second secret' } })),
      ['reads_again'],
    );
    t.strictSame(await edit(t, slug, oauth({ client: { ...APP, clientSecret: undefined } })), []);
    issuer.logins.clear();
    t.ok((await member.call(slug)).result);
    const owner = `server:${(await view(slug)).id}`;
    t.equal((await sql`select 1 from secrets where owner = ${owner}`).length, 1);
  });

  await t.test('another client id signs everyone out, without a review', async (t) => {
    const setup = await published(t);
    t.strictSame(await edit(t, setup.slug, oauth({ client: { source: 'registration' } })), [
      'signs_everyone_out',
    ]);
    await isSignedOut(t, setup);
    t.equal((await member.call(setup.slug)).error.code, -32042);
    t.equal((await ledger.list(`/audit?server=${setup.slug}&action=server.sign_out`)).length, 1);
  });

  await t.test('another authorization server does both, and gets no stored secret', async (t) => {
    const setup = await published(t);
    const { slug, server } = setup;
    const other = await world.issuer(t);
    server.metadata = { authorization_servers: [other.issuer] };
    const keeping = oauth({
      client: { ...APP, clientSecret: undefined, tokenMethod: 'client_secret_basic' },
    });
    t.equal(
      await outcome(ledger, 'PATCH', `/servers/${slug}`, keeping),
      '400 client_secret_required',
    );
    t.equal(await stored(slug), 2);
    t.strictSame(await edit(t, slug, oauth({ client: APP })), [
      'returns_to_review',
      'signs_everyone_out',
    ]);
    await isSignedOut(t, setup);
  });

  await t.test('a new URL is discovered again, and sees no earlier token', async (t) => {
    const setup = await published(t);
    const { slug, issuer } = setup;
    const moved = await startProtectedServer(t, issuer);
    t.strictSame(await edit(t, slug, { url: moved.url }), [
      'reads_again',
      'clears_checks',
      'returns_to_review',
      'signs_everyone_out',
    ]);
    await isSignedOut(t, setup);
    t.equal((await member.call(slug)).error.code, -32042);
    t.notOk(moved.requests.some(({ headers }) => headers.authorization));
    await editor.authorize(slug);
    t.equal(issuer.authorizations.at(-1).resource, moved.url);
  });

  await t.test('leaving OAuth revokes the connections, and coming back is reviewed', async (t) => {
    const setup = await published(t);
    t.strictSame(await edit(t, setup.slug, { auth: { mode: 'none' } }), [
      'reads_again',
      'ends_connections',
    ]);
    await isSignedOut(t, setup);
    t.strictSame(await edit(t, setup.slug, oauth({ client: APP })), ['returns_to_review']);
    t.equal((await view(setup.slug)).reviewReason, 'oauth_added');
  });

  await t.test('deleting a server revokes and erases its connections and its secret', async (t) => {
    const { slug, issuer } = await published(t);
    const { id } = await view(slug);
    await ledger.api('DELETE', `/servers/${slug}`);
    t.strictSame(issuer.revoked.toSorted(), issuer.issued.toSorted());
    const left = await sql`
      select 1 from connections where server_id = ${id}
      union all select 1 from secrets where owner = ${`server:${id}`}`;
    t.equal(left.length, 0);
  });

  await t.test('connections that a crash left behind are never used, and are swept', async (t) => {
    const [kept, changed] = [await published(t), await published(t)];
    const rows =
      await sql`select * from connections where server_id = ${(await view(changed.slug)).id}`;
    await edit(t, changed.slug, oauth({ client: { source: 'registration' } }));
    for (const row of rows)
      await sql`insert into connections select * from json_populate_record(null::connections, ${JSON.stringify(row)}::text::json)`;
    t.equal((await member.call(changed.slug)).error.code, -32042);
    t.strictSame(
      [await member.connection(changed.slug), (await view(changed.slug)).connections],
      [undefined, 0],
    );
    t.equal(await stored(changed.slug), 2);
    await sweepConnections(ledger.core.services, new AbortController().signal);
    t.strictSame([await stored(changed.slug), await stored(kept.slug)], [0, 2]);
  });
}

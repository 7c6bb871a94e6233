import { eraseOldLinks } from '../../../infrastructure/gateway/resource-links-table.js';
import { tool } from '../../support/fixture-server.js';

/** Its tool links to the URIs that it is given. */
const LINKING = {
  tools: [tool('find')],
  intercept: ({ method, params, reply }) =>
    method === 'tools/call' &&
    reply({
      content: params.arguments.uris.map((uri) => ({ type: 'resource_link', uri, name: 'it' })),
    }),
};

export async function links(t, world) {
  const { ledger } = world;
  const { sql } = ledger.core;
  const linksTo = async ({ slug, client }, ...uris) =>
    (await client.call(`${slug}__find`, { uris })).result.content.map(({ uri }) => uri);
  const canRead = async (client, uri) => (await client.read(uri)).result !== undefined;

  await t.test(
    'without the setting a link leads nowhere, and the server is told of it',
    async (t) => {
      const served = await world.served(t, LINKING);
      t.notOk(await canRead(served.client, (await linksTo(served, 'doc://1'))[0]));
      await ledger.list('/calls');
      t.match((await ledger.api('GET', `/servers/${served.slug}`)).suggestions, [
        { setting: 'resourceLinks' },
      ]);
    },
  );

  await t.test(
    'whoever got a link reads it for an hour on any replica, while its tool is served',
    async (t) => {
      const served = await world.served(
        t,
        { ...LINKING, tools: [tool('find')] },
        { resourceLinks: true },
      );
      const { slug, server, client } = served;
      const [link] = await linksTo(served, 'doc://1');
      t.same((await client.other.read(link)).result.contents, [
        { uri: link, text: 'contents of doc://1' },
      ]);
      t.notOk(await canRead(client, `omp://${slug}/doc://2`));
      t.notOk(await canRead(world.clientOf(slug, await world.keyOfAnother()), link));
      await client.read(link);
      const records = await ledger.list(`/calls?gateway=${slug}`);
      t.match(
        records.find(({ reason }) => reason === 'link'),
        { outcome: 'ok', name: link, capability: 'find', fingerprint: records.at(-1).fingerprint },
      );

      await sql`update resource_links set given_at = now() - interval '61 minutes'`;
      t.notOk(await canRead(client, link));
      await eraseOldLinks(sql);
      t.equal((await sql`select from resource_links`).length, 0);
      await linksTo(served, 'doc://1');
      t.ok(await canRead(client, link));
      server.tools[0].description = 'Changed.';
      await ledger.refresh(slug);
      t.notOk(await canRead(client, link));
    },
  );

  await t.test('no link reads what is withheld, however it is spelled', async (t) => {
    const lists = {
      resources: [{ uri: 'doc://plan', name: 'plan' }],
      resourceTemplates: [{ uriTemplate: 'row://{id}', name: 'row' }],
    };
    const served = await world.served(t, { ...LINKING, ...lists }, { resourceLinks: true });
    lists.resources[0].title = lists.resourceTemplates[0].title = 'Changed';
    await ledger.refresh(served.slug);
    const uris = [
      'doc://plan',
      'doc://PLAN/?x=1',
      'row://7',
      'ROW://7/?x',
      'doc://a/../plan',
      'doc://other',
    ];
    const readable = await Promise.all(
      (await linksTo(served, ...uris)).map((link) => canRead(served.client, link)),
    );
    t.same(readable, [false, false, false, false, false, true]);
  });
}

import { signedInBrowser } from '../../support/browser.js';
import { gatewayClient } from '../../support/gateway-client.js';
import { startLedger, TEAM } from '../../support/ledger.js';
import { addPerson } from '../../support/people.js';
import {
  followLink,
  startAuthorizationServer,
  startProtectedServer,
} from '../../support/protected-server.js';

export const APP = { source: 'entered', clientId: 'app', clientSecret: 'app secret:+/%' };

export const linkIn = ({ error }) => error.data.elicitations[0].url;

/** An installation, with an editor and a member who each have a browser and a gateway key. */
export async function startWorld(t) {
  const ledger = await startLedger(t, { LOG_LEVEL: 'debug' });
  const [issuers, answers, otherSecrets] = [[], [], new Set()];
  let servers = 0;

  async function person(role, name) {
    const client = await addPerson(ledger, { role, name });
    const { key } = await client.api('POST', '/keys', { name });
    const browser = await signedInBrowser(ledger, client.id);
    const follow = (link) => followLink(browser, link, name);
    return {
      ...client,
      key,
      browser,
      follow,
      authorize: async (slug, body = {}) =>
        follow((await client.api('POST', `/servers/${slug}/authorize`, body)).url),
      connect: async (server) =>
        follow((await client.api('POST', '/consent-links', { server })).url),
      connection: async (slug) =>
        (await client.list('/connections')).find(({ server }) => server === slug),
      async call(slug, { url = ledger.url, ...options } = {}, params = {}) {
        const gateway = gatewayClient(`${url}/mcp/${slug}`, key, options);
        const answer = await gateway.rpc('tools/call', { name: `${slug}__search`, ...params });
        answers.push(answer.text);
        return answer;
      },
    };
  }

  const world = {
    ledger,
    answers,
    person,
    editor: await person('editor', 'editor'),
    member: await person('member', 'member'),
    nextSlug: () => `s${++servers}`,
    view: (slug) => ledger.api('GET', `/servers/${slug}`),
    stored: async (slug) => {
      const { id } = await world.view(slug);
      return (await ledger.core.sql`select 1 from connections where server_id = ${id}`).length;
    },
    keepSecret: (secret) => otherSecrets.add(secret),
    secrets: () => [
      ...otherSecrets,
      ...issuers.flatMap(({ issued, clients }) => [
        ...issued,
        ...[...clients.values()].flatMap(({ secret }) => secret ?? []),
      ]),
    ],

    async issuer(t, options = {}) {
      issuers.push(await startAuthorizationServer(t, options));
      return issuers.at(-1);
    },

    /** A protected server and its authorization server, not yet registered. */
    async pair(t, issuerOptions = {}, serverOptions = {}) {
      const issuer = await world.issuer(t, issuerOptions);
      const server = await startProtectedServer(t, issuer, serverOptions);
      return { issuer, server, slug: world.nextSlug() };
    },

    /** The same, registered, read as the editor, and in a team gateway of the same slug. */
    async served(t, auth = {}, issuerOptions = {}) {
      const pair = await world.pair(t, issuerOptions);
      const { slug, server } = pair;
      await ledger.register(slug, server, { auth: { mode: 'oauth', client: APP, ...auth } });
      await world.editor.authorize(slug);
      await ledger.api('POST', '/gateways', { slug, name: slug, team: TEAM, servers: [{ slug }] });
      return pair;
    },

    async publish(slug) {
      const { digest } = await ledger.api('POST', `/servers/${slug}/publish`);
      await ledger.api('POST', `/servers/${slug}/approve`, { digest });
    },
  };
  return world;
}

/** Where any secret of an authorization server can be read. The event log is among the tables. */
export async function leaks({ ledger, answers, secrets }) {
  const { sql } = ledger.core;
  const texts = {
    logs: ledger.logs.join(),
    answers: answers.join(),
    servers: JSON.stringify(await ledger.list('/servers')),
    providers: JSON.stringify(await ledger.list('/providers')),
    audit: await ledger.api('GET', '/audit/export'),
  };
  for (const { name } of await sql`
    select tablename as name from pg_tables where schemaname = current_schema()`) {
    texts[name] = (await sql`select t::text as row from ${sql(name)} t`)
      .map(({ row }) => row)
      .join();
  }
  const all = [...new Set(secrets())];
  return Object.keys(texts).filter((place) => all.some((each) => texts[place].includes(each)));
}

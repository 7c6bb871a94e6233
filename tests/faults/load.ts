import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/eventually.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { gatewayClient } from '../support/gateway-client.js';
import { apiClient, TEAM } from '../support/ledger.js';
import { isAcknowledged } from './checker/history.js';
import { randomSource } from './random.js';

const SERVERS = ['north', 'south', 'west'];
const TOOLS = ['find', 'read', 'write', 'erase'];
const GATEWAY = 'all';
const TEAM_GATEWAY = 'own';
const PAUSE_MS = {
  loser: [100, 300],
  owner: [100, 400],
  editor: [300, 700],
  agent: [20, 60],
  auditor: [1000, 2000],
};

const toolOrNone = (random) =>
  random.chance(0.4) ? `${random.pick(SERVERS)}__${random.pick(TOOLS)}` : undefined;

const outcomeOf = (answer) =>
  answer && {
    answered: performance.now(),
    status: answer.status,
    requestId: answer.headers.get('x-request-id'),
  };

/** An MCP server whose every definition has a description of its own, by which it is known. */
async function startServer(slug, history, onClose) {
  const fixture = await startFixture({ teardown: onClose });
  const versions = new Map(TOOLS.map((name) => [name, []]));
  const server = { slug, fixture, tool: `${slug}__${TOOLS[0]}`, onListing: undefined };
  fixture.intercept = ({ method, params, reply }) => {
    fixture.requests.length = 0;
    if (method === 'tools/list') server.onListing?.();
    if (method !== 'tools/call') return false;
    const served = [{ name: `${slug}__${params.name}` }];
    Object.assign(history.observations[params.arguments.observation], {
      served,
      reachedServer: performance.now(),
    });
    return reply({ content: [] });
  };
  const offer = (name, description) => {
    fixture.tools = fixture.tools.filter((each) => each.name !== name);
    if (description) fixture.tools.push(tool(name, { description }));
  };
  const renew = (name) => {
    versions.get(name).push(`${slug} ${name} ${versions.get(name).length + 1}`);
    offer(name, versions.get(name).at(-1));
  };
  TOOLS.forEach(renew);
  return Object.assign(server, {
    /** The tools of a next version, in which one has a new definition. It is not deployed. */
    nextVersion(random) {
      const deployed = [...fixture.tools];
      renew(random.pick(TOOLS));
      const next = fixture.tools;
      fixture.tools = deployed;
      return next;
    },
    /** A tool gets a new definition, returns to an earlier one, or goes. */
    drift(random) {
      const name = random.pick(TOOLS);
      if (random.chance(0.7)) renew(name);
      else offer(name, random.chance(0.5) ? versions.get(name).at(-2) : undefined);
    },
  });
}

/**
 * Publishes three servers on one gateway, then keeps nine clients busy and records what they ask
 * and are told. Each has one request under way at most, and pauses between them.
 */
export async function startLoad({ replicas }, { seed, history, onClose }) {
  const servers = await Promise.all(SERVERS.map((slug) => startServer(slug, history, onClose)));
  const load = {
    servers,
    /** A replica that owners keep away from. */
    avoided: undefined,
    /** A replica that gets no command at all, and so must notice withdrawals by itself. */
    idle: undefined,
  };

  async function ask({ client }, method, path, body?) {
    const answer = await client?.request(method, path, body).catch(() => undefined);
    if (answer?.status === 500) history.failures.push(`${method} ${path} answered ${answer.text}`);
    return answer;
  }

  async function command(replica, kind, { slug }, method, path, body, more = {}) {
    if (!replica.client) return undefined;
    const asked = { kind, server: slug, replica: replica.name, body, ...more };
    history.commands.push(Object.assign(asked, { sent: performance.now() }));
    const answer = await ask(replica, method, path, body);
    if (!answer) return undefined;
    Object.assign(asked, outcomeOf(answer), {
      id: answer.body?.id,
      lagging: answer.headers.has('mcp-ledger-reads-may-lag'),
      revision: (answer.body?.server ?? answer.body)?.revision,
      recordedReading: answer.body?.ok === true && answer.body.warnings.length === 0,
    });
    return answer.body;
  }
  const post = (replica, kind, server, body?, more?) =>
    command(replica, kind, server, 'POST', `/servers/${server.slug}/${kind}`, body, more);

  async function approveSome(replica, server, random) {
    const listed = await ask(replica, 'GET', `/servers/${server.slug}/capabilities`);
    const capabilities = (listed?.body.items ?? [])
      .filter(({ status }) => (status === 'new' || status === 'changed') && random.chance(0.7))
      .map(({ kind, name, fingerprint }) => ({ kind, name, fingerprint }));
    if (capabilities.length > 0) await post(replica, 'approvals', server, { capabilities });
  }

  async function refresh(replica, server) {
    const offered = server.fixture.tools.map(({ description }) => description);
    await post(replica, 'refresh', server, undefined, { offered });
    // At once, since no time at all is allowed on the replica that answered.
    return use(replica);
  }

  /** A release that is not approved is deployed all the same, as teams do. */
  async function release(replica, server, random) {
    const [earlier, tools] = [server.fixture.tools, server.nextVersion(random)];
    const body = { label: 'next', definitions: { tools } };
    const { id, digest } = (await post(replica, 'releases', server, body)) ?? {};
    const decide = (verb, given?) =>
      digest &&
      command(
        replica,
        `${verb} release`,
        server,
        'POST',
        `/servers/${server.slug}/releases/${id}/${verb}`,
        given,
        { release: id },
      );
    if (random.chance(0.8)) await decide('approve', { digest });
    for (const deployed of random.chance(0.3) ? [tools, earlier] : [tools]) {
      server.fixture.tools = [...deployed];
      await refresh(replica, server);
    }
    if (random.chance(0.8)) await decide(random.pick(['finish', 'finish', 'withdraw']));
  }

  async function blockOrLift(replica, server, [block], random) {
    const capability = { kind: 'tool', name: random.pick(TOOLS) };
    await (block
      ? command(replica, 'lift', server, 'DELETE', `/servers/${server.slug}/blocks/${block.id}`)
      : post(replica, 'blocks', server, { capability, note: 'Not safe.' }));
    return use(replica);
  }

  async function own(server, random) {
    const replica = random.pick(replicas.filter((each) => each !== (load.idle ?? load.avoided)));
    const {
      status,
      digest,
      blocks = [],
    } = (await ask(replica, 'GET', `/servers/${server.slug}`))?.body ?? {};
    if (status === 'private') return post(replica, 'publish', server);
    if (status === 'pending') return post(replica, 'approve', server, { digest });
    if (random.chance(0.08)) return post(replica, 'withdraw', server);
    if (random.chance(0.45)) return approveSome(replica, server, random);
    if (random.chance(0.2)) return blockOrLift(replica, server, blocks, random);
    if (random.chance(0.25)) return release(replica, server, random);
    server.drift(random);
    return refresh(replica, server);
  }

  /** Races the owners for their streams. */
  function edit(replica, random) {
    if (replica === load.idle) return undefined;
    const server = random.pick(servers);
    const body = { description: `Edit ${history.commands.length}` };
    return command(replica, 'edit', server, 'PATCH', `/servers/${server.slug}`, body);
  }

  /** Lists or calls, with the agents' key or a loser's. Says whether anything was served. */
  async function use({ name: replica, client }, called?, loser?) {
    if (!client) return false;
    const gateway = gatewayClient(`${client.url}/mcp/${GATEWAY}`, loser?.key ?? key);
    const seen = { replica, called, loser: loser?.index, sent: performance.now(), served: [] };
    const observation = history.observations.push(seen) - 1;
    const asking = called ? gateway.call(called, { observation }) : gateway.rpc('tools/list');
    const { status, result } = await asking.catch(() => ({}));
    Object.assign(seen, { status, answered: performance.now() });
    if (result?.tools) {
      seen.served = result.tools.map(({ name, description }) => ({ name, description }));
    }
    return seen.served.length > 0;
  }

  /** Reads, writes and tries to regain the right as a loser. Says whether all of it was allowed. */
  async function askAs({ name, client }, loser) {
    const allowed = [];
    const requests = [
      ['GET', `/teams/${TEAM}/members`],
      ['PATCH', `/gateways/${TEAM_GATEWAY}`, { description: `Attempt ${history.attempts.length}` }],
      loser.regain,
    ];
    for (const [method, path, body] of client && loser.token ? requests : []) {
      const asked = { loser: loser.index, replica: name, request: `${method} ${path}` };
      history.attempts.push(Object.assign(asked, { sent: performance.now() }));
      const answer = await ask({ client: apiClient(client.url, loser.token) }, method, path, body);
      allowed.push(isAcknowledged(Object.assign(asked, outcomeOf(answer))));
    }
    return allowed.every(Boolean);
  }

  async function tryAs(replica, loser) {
    if (loser.key) await use(replica, undefined, loser);
    await askAs(replica, loser);
  }

  /** Those who have lost a right go on trying, through every later fault. */
  const lost = [];

  async function revoke(replica, loser) {
    const revoked = { replica: replica.name, sent: performance.now() };
    history.losses[loser.index].revoked = revoked;
    Object.assign(revoked, outcomeOf(await ask(replica, ...loser.revoke)));
    lost.push(loser);
  }

  async function takeCheckpoint(replica) {
    const sent = performance.now();
    const answer = await ask(replica, 'GET', '/audit/checkpoint');
    if (answer?.status !== 200) return;
    const [, size, root] = answer.text.split('\n');
    history.checkpoints.push({ sent, size: Number(size), root });
  }

  const [first] = replicas;
  const knowsAdmin = async () => (await ask(first, 'GET', '/projections'))?.status === 200;
  await eventually('it knows the admin, whom the other may have made', knowsAdmin);
  await first.client.api('POST', '/teams', { slug: TEAM, name: 'Tools' });
  async function publish(server) {
    const body = { slug: server.slug, name: server.slug, url: server.fixture.url };
    await command(first, 'register', server, 'POST', `/teams/${TEAM}/servers`, body);
    const { digest } = await post(first, 'publish', server);
    await post(first, 'approve', server, { digest });
    return server;
  }
  for (const server of servers) await publish(server);
  const { key } = await first.client.gateway(GATEWAY, {
    servers: SERVERS.map((slug) => ({ slug })),
  });
  await first.client.gateway(TEAM_GATEWAY, { team: TEAM, servers: [] });
  await takeCheckpoint(first);

  let stopped = false;
  onClose(() => (stopped = true));
  async function repeat(role, name, step) {
    const random = randomSource(seed, role, name);
    while (!stopped) {
      await step(random);
      await sleep(random.between(...PAUSE_MS[role]));
    }
  }
  const clients = [
    ...servers.map((server) => repeat('owner', server.slug, (random) => own(server, random))),
    ...replicas.map((each) => repeat('editor', each.name, (random) => edit(each, random))),
    ...replicas.map((each) =>
      repeat('agent', each.name, (random) => use(each, toolOrNone(random))),
    ),
    repeat('loser', '', (random) => lost[0] && tryAs(random.pick(replicas), random.pick(lost))),
    repeat('auditor', '', (random) =>
      takeCheckpoint(random.pick(replicas.filter((each) => each !== load.idle))),
    ),
  ];
  let spares = 0;
  return Object.assign(load, {
    use,
    askAs,
    tryAs,
    revoke,
    /** A server that the clients leave alone, to be taken out of service once. */
    publishSpare: async (name) =>
      publish(await startServer(`${name}-${spares++}`, history, onClose)),
    selectSpares: (selected) =>
      first.client.api('PATCH', `/gateways/${GATEWAY}`, {
        servers: [...servers, ...selected].map(({ slug }) => ({ slug })),
      }),
    remove: (replica, { kind, server, request: [method, path, body] }) =>
      command(replica, kind, server, method, `/servers/${server.slug}${path}`, body, {
        mustBeAccepted: true,
      }),
    /** Somebody who is to lose a right. Their secrets stay out of the history. */
    addLoser: (what, loser) => ({
      ...loser,
      what,
      index: history.losses.push({ what, person: loser.person }) - 1,
    }),
    async stop() {
      stopped = true;
      await Promise.all(clients);
      await takeCheckpoint(first);
    },
  });
}

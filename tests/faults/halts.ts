// While one projection is halted, servers are taken out of service and people lose their rights.
import { setTimeout as sleep } from 'node:timers/promises';
import { PROJECTIONS } from '../../projections/index.js';
import { TEAM } from '../support/ledger.js';
import { addPerson } from '../support/people.js';
import { aim, PAST_STALENESS_MS } from './cluster.js';

/** Each way to take a server out of service: the method, what follows its path, and the body. */
const REMOVALS = {
  withdraw: ['POST', '/withdraw'],
  reject: ['POST', '/reject', { note: 'Not safe.' }],
  disable: ['PATCH', '', { enabled: false }],
  delete: ['DELETE', ''],
  blocks: ['POST', '/blocks', { note: 'Not safe.' }],
};

const newKey = (person) => person.api('POST', '/keys', { name: 'Agent' });

/**
 * Each way to lose a right. It gives the request that takes the right away, the `token` and `key`
 * that must then open nothing, and the request by which their holder would get the right back.
 */
const LOSSES = {
  async 'suspended admin'(admin) {
    const person = await addPerson(admin, { role: 'owner', platformRole: 'admin' });
    const path = `/people/${person.id}`;
    const { key } = await newKey(person);
    const [revoke, regain] = ['suspend', 'reinstate'].map((verb) => ['POST', `${path}/${verb}`]);
    return { person: person.id, token: person.token, key, revoke, regain };
  },
  async 'removed member'(admin) {
    const person = await addPerson(admin, { role: 'owner' });
    const path = `/teams/${TEAM}/members/${person.id}`;
    const { key } = await newKey(person);
    const regain = ['PUT', path, { role: 'owner' }];
    return { person: person.id, token: person.token, key, revoke: ['DELETE', path], regain };
  },
  async 'revoked token'(admin) {
    const person = await addPerson(admin, { role: 'admin' });
    const regain = ['POST', '/tokens', { name: 'Spare' }];
    const { id, token } = await person.api(...regain);
    return { person: person.id, token, revoke: ['DELETE', `/tokens/${id}`], regain };
  },
  async 'revoked key'(admin) {
    const { id, key } = await newKey(admin);
    return { key, revoke: ['DELETE', `/keys/${id}`] };
  },
};

/** Servers and people for one halt. Every replica is seen to serve and allow them beforehand. */
async function prepare({ cluster: { replicas }, load }) {
  const [first] = replicas;
  const each = (table, work) => Promise.all(Object.entries(table).map(work));
  const [removals, losers] = await Promise.all([
    each(REMOVALS, async ([kind, request]) => ({
      kind,
      request,
      server: await load.publishSpare(kind),
    })),
    each(LOSSES, async ([what, arrange]) => load.addLoser(what, await arrange(first.client))),
  ]);
  await load.selectSpares(removals.map(({ server }) => server));
  async function seeThemWork(replica) {
    for (const { server } of removals) {
      await aim(`${server.slug} is served`, () => load.use(replica, server.tool));
    }
    for (const loser of losers) {
      const { what, key } = loser;
      if (key) await aim(`the ${what} is served`, () => load.use(replica, undefined, loser));
      await aim(`the ${what} is let in`, () => load.askAs(replica, loser));
    }
  }
  await Promise.all(replicas.map(seeThemWork));
  return { removals, losers };
}

async function isHalted({ client }, name) {
  const { projections = [] } = await (await fetch(`${client.url}/readyz`)).json();
  return projections.some((each) => each.name === name && each.state === 'halted');
}

const halt = (name) =>
  async function (context) {
    const { cluster, load, random } = context;
    const { removals, losers } = await prepare(context);
    const [busy, idle] = random.shuffled(cluster.replicas);
    const [taken, lost] = [[], []];
    async function tryEverything() {
      for (const replica of [busy, idle]) {
        for (const loser of lost) await load.tryAs(replica, loser);
        for (const { server } of taken) await load.use(replica, server.tool);
        await load.use(replica);
      }
    }
    async function takeAway(replica, someRemovals, someLosers) {
      for (const loser of someLosers) await load.revoke(replica, loser);
      for (const removal of someRemovals) await load.remove(replica, removal);
      taken.push(...someRemovals);
      lost.push(...someLosers);
      await tryEverything();
    }

    // One replica gets no command at first, so that only staleness can stop its gateway.
    load.idle = idle;
    cluster.halt(name);
    await aim(`${name} halts`, () => isHalted(busy, name));
    const order = random.shuffled(removals);
    const hasKey = ({ key }) => key !== undefined;
    await takeAway(busy, order.slice(0, 2), losers.filter(hasKey));
    await sleep(PAST_STALENESS_MS);
    await tryEverything();
    // The rest is asked of that replica, when nothing has been confirmed for MAX_STALENESS.
    load.idle = undefined;
    await takeAway(
      idle,
      order.slice(2),
      losers.filter((loser) => !hasKey(loser)),
    );
    await aim(`${name} is still halted`, () => isHalted(idle, name));
    cluster.resume(name);
    return { replica: `${busy.name}, then ${idle.name}` };
  };

export const HALTS = Object.fromEntries(
  PROJECTIONS.map(({ name }) => [`halt-${name}`, halt(name)]),
);

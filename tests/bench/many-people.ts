import { randomUUID } from 'node:crypto';
import { newSecret } from '../../application/access/credentials.js';
import { systemCommand } from '../../application/command.js';
import { credentialDigest, credentials } from '../../domain/access/credential.js';
import { people } from '../../domain/access/person.js';
import { platform, PLATFORM_ID } from '../../domain/access/platform.js';
import { teams } from '../../domain/access/team.js';
import { streamOf } from '../../domain/events.js';
import { gateways } from '../../domain/gateway/gateway.js';
import { DAY_MS } from '../../domain/time.js';
import { insertRows } from '../../projections/rows.js';
import { eventually } from '../support/eventually.js';

const PEOPLE_AT_ONCE = 5000;
const PEOPLE_IN_A_SMALL_TEAM = 10;

/** Appends `[aggregate, id, event, the state before it]` in bulk, as commands would one by one. */
async function appendAll(tx, facts) {
  const [{ position }] = await tx`
    update event_counter set position = position + ${facts.length} returning position`;
  const streams = facts.map(([aggregate, id]) => streamOf(aggregate, id));
  const known = await tx`
    select stream, max(revision) as revision from events
    where stream = any(${[...new Set(streams)]}) group by stream`;
  const revisions = new Map(known.map(({ stream, revision }) => [stream, Number(revision)]));
  const metadata = { version: 1, ...systemCommand(), at: new Date().toISOString() };
  const rows = facts.map(([aggregate, , event, before], index) => {
    const stream = streams[index];
    revisions.set(stream, (revisions.get(stream) ?? -1) + 1);
    return {
      position: Number(position) - facts.length + index + 1,
      revision: revisions.get(stream),
      id: randomUUID(),
      stream,
      type: event.type,
      data: JSON.stringify(event.data),
      metadata: JSON.stringify({ ...metadata, audit: aggregate.audit(event, before) }),
    };
  });
  await insertRows(tx, 'events', rows);
}

function keyIssued(person, secret, days) {
  const data = {
    id: randomUUID(),
    kind: 'key',
    holder: { type: 'user', id: person },
    name: 'Laptop',
    digest: credentialDigest(secret),
    createdAt: new Date(Date.now() - 2 * DAY_MS).toISOString(),
    expiresAt: new Date(Date.now() + days * DAY_MS).toISOString(),
  };
  return [credentials, data.id, { type: 'CredentialIssued', data }];
}

const teamCreated = (slug, owner) => ({ type: 'TeamCreated', data: { slug, name: slug, owner } });

function factsOf({ id: person, key }, number, team) {
  const joined = { type: 'MemberRoleSet', data: { person, role: 'member' } };
  const facts = [
    [people, person, { type: 'PersonAdded', data: { person } }],
    [teams, team.slug, joined, team],
    keyIssued(person, key, 90),
  ];
  if (number % PEOPLE_IN_A_SMALL_TEAM < PEOPLE_IN_A_SMALL_TEAM - 1) return facts;
  const slug = `small${number}`;
  const settings = { name: slug, description: '', servers: [], grants: [] };
  const gateway = { ...settings, id: randomUUID(), slug, team: slug };
  return [
    ...facts,
    keyIssued(person, newSecret('key'), -1),
    [teams, slug, teamCreated(slug, person)],
    [gateways, slug, { type: 'GatewayCreated', data: gateway }],
    [platform, PLATFORM_ID, { type: 'PersonSuspended', data: { person } }],
  ];
}

/**
 * Adds `count` people to the existing `team` of an installation that keeps its log in `sql`, each
 * with a gateway key. Every tenth (9, 19, …) is suspended, and has an expired key and a team with
 * a gateway. This gives each `{id, email, key}` once a running replica has projected them.
 */
export async function seedPeople(sql, count, team) {
  const all = Array.from({ length: count }, (_, number) => {
    const id = randomUUID();
    return { id, name: `Person ${number}`, email: `${id}@example.com`, key: newSecret('key') };
  });
  const state = teams.fold(undefined, [teamCreated(team, 'nobody')]);
  for (let first = 0; first < count; first += PEOPLE_AT_ONCE) {
    const some = all.slice(first, first + PEOPLE_AT_ONCE);
    const profiles = some.map(({ id, name, email }) => ({ person: id, name, email }));
    const facts = some.flatMap((each, index) => factsOf(each, first + index, state));
    await sql.begin(async (tx) => {
      await insertRows(tx, 'profiles', profiles);
      await appendAll(tx, facts);
    });
  }
  const behind = () => sql`
    select from projection_checkpoints
    where position < (select lpad(position::text, 16, '0') from event_counter)`;
  await eventually('they are projected', async () => (await behind()).length === 0, 600);
  return all;
}

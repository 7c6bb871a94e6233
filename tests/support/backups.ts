import { createReadStream, writeFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { createTally, decode, encode } from '../../infrastructure/backup/format.js';
import { callsThrough, sealNow } from './audit.js';
import { tool } from './fixture-server.js';

export const HEADER = { mode: 'header', name: 'X-Api-Key', value: 'a-header-value-to-keep' };

/** Approvals, a change that waits, a deletion, a secret, sealed and unsealed calls, a checkpoint. */
export async function giveHistory(ledger, fixture) {
  fixture.tools = [tool('search'), tool('odd', { description: 'Nul \0, "é", 😀 and \u2028.' })];
  fixture.prompts = [{ name: 'summary', description: 'Sums a page up.' }];
  await ledger.publish('wiki', fixture, { auth: HEADER });
  await ledger.publish('gone', fixture);
  await ledger.api('DELETE', '/servers/gone');
  fixture.tools = [...fixture.tools, tool('create')];
  await ledger.refresh('wiki');
  await ledger.approvePending('wiki');
  fixture.tools[2] = tool('create', { description: 'Changed, and not approved.' });
  await ledger.refresh('wiki');
  await ledger.api('POST', '/people', { name: 'Reviewer', email: 'reviewer@example.com' });
  const gateway = await ledger.gateway('wiki');
  const [sealedCall] = await callsThrough(ledger, gateway, ['wiki__search', 'wiki__create']);
  await sealNow(ledger);
  await callsThrough(ledger, gateway, ['wiki__search']);
  await ledger.api('GET', '/audit/checkpoint');
  return { gateway, sealedCall };
}

/** What `giveHistory` left, in fields that every release keeps. */
export async function historyOf({ api, list }) {
  const pick = (items, ...fields) =>
    items.map((item) => Object.fromEntries(fields.map((field) => [field, item[field]])));
  const definition = ['kind', 'name', 'fingerprint', 'definition'];
  return {
    servers: pick([await api('GET', '/servers/wiki')], 'status', 'revision', 'digest'),
    catalog: pick(await list('/catalog'), 'server', ...definition),
    capabilities: pick(await list('/servers/wiki/capabilities'), 'status', ...definition),
    history: pick(await list('/servers/wiki/history'), 'revision', 'type', 'at', 'actor'),
    calls: pick(await list('/calls'), 'id', 'at', 'name', 'outcome', 'fingerprint'),
    people: pick(await list('/people'), 'id', 'name'),
  };
}

export async function partsOf(source) {
  const parts = [];
  const bytes = typeof source === 'string' ? createReadStream(source) : source;
  for await (const part of decode(bytes)) parts.push(part);
  return parts;
}

/** The rows of each table as objects, and the events. */
export async function contentsOf(source) {
  const parts = await partsOf(source);
  const tables = {};
  for (const { table, rows } of parts.filter((part) => part.table)) {
    const named = rows.map((row) => Object.fromEntries(table.columns.map((c, i) => [c, row[i]])));
    (tables[table.name] ??= []).push(...named);
  }
  return { tables, events: parts.flatMap((part) => part.events ?? []) };
}

/** Writes `parts` as a backup whose checksum holds. Its end is worked out, unless `end` is given. */
export async function writeBackup(file, parts, end = {}) {
  const tally = createTally();
  const body = parts.filter((part) => !part.end);
  for (const part of body) tally.add(part);
  writeFileSync(file, await buffer(encode([...body, { end: { ...tally.totals(), ...end } }])));
  return file;
}

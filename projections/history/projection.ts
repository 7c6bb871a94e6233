import canonical from 'fast-json-stable-stringify';
import { streamId } from '../../domain/events.js';
import { definitions } from '../../domain/server/definition-stream.js';
import { eventsIn } from '../batch.js';
import type { Projection } from '../projection.js';
import { insertRows } from '../rows.js';
import {
  capabilityText,
  isQuiet,
  replayServers,
  rowKey,
  serverIndexes,
  serverTables,
  type ServerStep,
} from '../server-replay.js';

function eventRow({ server, event }: ServerStep) {
  const { at, actor, requestId, audit } = event.metadata;
  return {
    server_id: server.id,
    revision: event.revision,
    at,
    actor,
    request_id: requestId,
    type: event.type,
    data: JSON.stringify(event.data),
    before: audit?.before === undefined ? null : JSON.stringify(audit.before),
  };
}

const serverStateRow = ({ server, event }: ServerStep) => ({
  server_id: server.id,
  revision: event.revision,
  state: canonical(server),
});

const capabilityStateRows = ({ server, event, capabilities }: ServerStep) =>
  capabilities.map(({ key, after }) => ({
    server_id: server.id,
    key: rowKey(key),
    revision: event.revision,
    state: capabilityText(after),
  }));

/**
 * Every server, now and at every revision. A state holds from its revision until the next state's,
 * so a past moment is one index look-up for each capability, however long the history.
 */
export const history: Projection = {
  name: 'history',
  version: 1,
  tables: {
    ...serverTables('history'),
    history_definitions: 'fingerprint text collate "C" primary key, text text not null',
    history_events: `
      server_id text collate "C", revision bigint, at timestamptz not null, actor text not null,
      request_id text not null, type text not null, data text not null, before text,
      primary key (server_id, revision)`,
    history_server_states: `
      server_id text collate "C", revision bigint, state text not null,
      primary key (server_id, revision)`,
    history_capability_states: `
      server_id text collate "C", key text collate "C", revision bigint, state text not null,
      primary key (server_id, key, revision)`,
  },
  indexes: [...serverIndexes('history'), 'history_events (server_id, at, revision)'],

  async apply(tx, events) {
    const stored = eventsIn(definitions, events).map(({ stream, data: { text } }) => ({
      fingerprint: streamId(stream),
      text,
    }));
    await insertRows(tx, 'history_definitions', stored);
    const steps = await replayServers(tx, 'history', events);
    const restated = steps.filter((step) => step.server !== step.before && !isQuiet(step));
    await insertRows(tx, 'history_events', steps.map(eventRow));
    await insertRows(tx, 'history_server_states', restated.map(serverStateRow));
    await insertRows(tx, 'history_capability_states', steps.flatMap(capabilityStateRows));
  },
};

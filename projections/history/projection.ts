import { canonical } from '../../domain/canonical.js';
import {
  capabilityStatus,
  meaningOf,
  type Capability,
} from '../../domain/server/capability-state.js';
import { DEFINITION_COLUMNS, definitionRows } from '../batch.js';
import type { Projection } from '../projection.js';
import { insertRows, together } from '../rows.js';
import { replayServers } from '../server-replay/replay.js';
import { isQuiet, type ServerStep } from '../server-replay/steps.js';
import { serverIndexes, serverTables } from '../server-replay/tables.js';
import { recordReleases, RELEASE_INDEXES, RELEASE_TABLES } from './releases.js';

const LISTING_COLUMNS = `
  kind text collate "C" not null, name text collate "C" not null, fingerprint text not null,
  status text not null`;

function listing(capability: Capability) {
  const { kind, name, fingerprint } = capability;
  return { kind, name, fingerprint, status: capabilityStatus(capability) };
}

function eventRow({ server, event }: ServerStep) {
  const { revision, type, data, metadata } = event;
  const { at, actor, requestId, audit } = metadata;
  return {
    server_id: server.id,
    revision,
    at,
    actor,
    request_id: requestId,
    type,
    meaning: meaningOf(event),
    data: JSON.stringify(data),
    before: audit?.before === undefined ? null : JSON.stringify(audit.before),
  };
}

const serverStateRow = ({ server, event: { revision } }: ServerStep) => ({
  server_id: server.id,
  revision,
  state: canonical(server),
});

const capabilityStateRows = ({ server, event: { revision }, capabilities }: ServerStep) =>
  capabilities.map(({ key, state }) => ({ server_id: server.id, revision, key, state }));

/**
 * Every server, now and at every revision. A state holds from its revision until the next state's,
 * so a past moment is one index look-up for each capability, however long the history.
 */
export const history: Projection = {
  name: 'history',
  version: 5,
  tables: {
    ...serverTables('history', LISTING_COLUMNS),
    ...RELEASE_TABLES,
    history_definitions: DEFINITION_COLUMNS,
    history_events: `
      server_id text collate "C", revision bigint, at timestamptz not null, actor text not null,
      request_id text not null, type text not null, meaning text not null, data text not null,
      before text, primary key (server_id, revision)`,
    history_server_states: `
      server_id text collate "C", revision bigint, state text not null,
      primary key (server_id, revision)`,
    history_capability_states: `
      server_id text collate "C", key text collate "C", revision bigint, state text not null,
      primary key (server_id, key, revision)`,
  },
  indexes: [
    ...serverIndexes('history'),
    'history_events (server_id, at, revision)',
    ...RELEASE_INDEXES,
  ],

  async apply(tx, events) {
    const [steps] = await together(
      () => replayServers(tx, 'history', events, listing),
      () => insertRows(tx, 'history_definitions', definitionRows(events)),
    );
    const restated = steps.filter((step) => step.server !== step.before && !isQuiet(step));
    await together(
      () => recordReleases(tx, steps),
      () => insertRows(tx, 'history_events', steps.map(eventRow)),
      () => insertRows(tx, 'history_server_states', restated.map(serverStateRow)),
      () => insertRows(tx, 'history_capability_states', steps.flatMap(capabilityStateRows)),
    );
  },
};

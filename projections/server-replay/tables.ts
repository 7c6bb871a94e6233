import { hash } from 'node:crypto';
import type { Capability } from '../../domain/server/capability-state.js';
import type { Server } from '../../domain/server/server.js';
import { SERVER_DEFAULTS } from '../../domain/server/settings.js';
import { parseState } from '../rows.js';

/** The tables in which a projection keeps its own copy of the servers' state. */
export const serverTables = (prefix: string, capabilityColumns = '') => ({
  [`${prefix}_servers`]: `
    id text collate "C" primary key, slug text collate "C" not null, team text not null,
    status text not null, deleted boolean not null, revision bigint not null, state text not null`,
  [`${prefix}_capabilities`]: `
    server_id text collate "C", key text collate "C", state text not null,
    ${capabilityColumns && `${capabilityColumns},`} primary key (server_id, key)`,
});

export const serverIndexes = (prefix: string) => [`${prefix}_servers (slug)`];

/** A row can be older than a setting, so that adding one needs no rebuild. */
export const parseServer = (row: { state: string }): Server => ({
  ...SERVER_DEFAULTS,
  ...parseState<Server>(row),
});

/** A name can be longer than an index entry may be, so rows are keyed by a hash. */
export const rowKey = (key: string) => hash('sha256', key, 'base64url').slice(0, 22);

/** A capability as JSON with its keys in a fixed order, which costs far less than sorting them. */
export function capabilityText(capability: Capability) {
  const { kind, name, fingerprint, invalid, outdated, gone } = capability;
  const { approved, teamApproved, wasApproved, changes, rejections, accepted } = capability;
  const ordered = {
    kind,
    name,
    fingerprint,
    invalid,
    outdated,
    gone,
    approved,
    teamApproved,
    wasApproved,
    changes,
    rejections,
    accepted,
  };
  return JSON.stringify(ordered satisfies Record<keyof Capability, unknown>);
}

import { generateKeyPairSync } from 'node:crypto';
import { checkpointText } from '../../domain/audit/checkpoint.js';
import { entryOf, leafOf } from '../../domain/audit/leaf.js';
import { parseVerifierKey, signNote, verifierKeyOf } from '../../domain/audit/signed-note.js';
import { inclusionPath, treeHash } from './reference-tree.js';

export const ORIGIN = 'mcp-ledger/example';
const NOON = '2026-03-01T12:00:00.000Z';

export const base64 = (hashes) => hashes.map((hash) => hash.toString('base64'));

export function leafAt(index, given = {}) {
  const { type = 'ServerRejected', action = 'server.reject', at = NOON, server = 'one' } = given;
  const { data = { note: `Café ${index} \u2028 😀` } } = given;
  const audit = { action, target: { type: 'server', id: server } };
  const metadata = { version: 1, actor: 'reviewer', at, requestId: 'request', audit };
  const event = { id: `${index}`, stream: 'server-a', revision: index, type, data, metadata };
  return leafOf(entryOf(event, index));
}

export const leavesUpTo = (size) => Array.from({ length: size }, (_, index) => leafAt(index));

export const headOf = (leaves, origin = ORIGIN) => ({
  origin,
  size: leaves.length,
  root: treeHash(leaves),
});

export const inclusionOf = (leaves, index) => ({
  index,
  leaf: leaves[index],
  path: base64(inclusionPath(index, leaves)),
});

/** A log's key, without the log. */
export function newSigner(name = ORIGIN) {
  const { privateKey } = generateKeyPairSync('ed25519');
  const key = verifierKeyOf(name, privateKey);
  const verifier = parseVerifierKey(key);
  const sign = (text) => signNote(text, verifier, privateKey);
  return {
    key,
    verifier,
    sign,
    checkpoint: (leaves) => sign(checkpointText(headOf(leaves, name))),
  };
}

/** A call record, but for its `fingerprint`. */
export const CALL = {
  id: 'call',
  at: NOON,
  callerType: 'user',
  callerId: 'caller',
  credentialId: 'key',
  gatewayId: 'g',
  gateway: 'agents',
  gatewayTeam: null,
  serverId: 'one',
  server: 'calc',
  serverTeam: 'tools',
  kind: 'tool',
  name: 'calc__add',
  capability: 'add',
  outcome: 'ok',
  reason: null,
  latencyMs: 3,
  requestBytes: 80,
  responseBytes: 60,
  traceId: null,
};

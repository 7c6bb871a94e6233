import { tool } from '../../support/fixture-server.js';
import { from, inTeam, PLATFORM } from './rows.js';

const readers = inTeam(from('member'), PLATFORM);
const editors = inTeam(from('editor'));
const blockers = inTeam(from('admin'), 'platformAdmin');

export async function setUp({ ledger, ids }) {
  const definitions = { tools: [tool('search', { title: 'Search' })] };
  const { id } = await ledger.api('POST', '/servers/files/releases', { label: '2', definitions });
  Object.assign(ids, { releases: id, blocks: id, 'release-tokens': id });
}

export const rows = {
  'POST /servers/{slug}/releases': editors,
  'GET /servers/{slug}/releases': readers,
  'POST /servers/{slug}/release-check': { ...readers, evenArchived: true },
  'GET /servers/{slug}/releases/{id}': readers,
  'GET /servers/{slug}/releases/{id}/changes': readers,
  'GET /servers/{slug}/releases/{id}/changes/groups': readers,
  'POST /servers/{slug}/releases/{id}/approve': inTeam('platformAdmin'),
  'POST /servers/{slug}/releases/{id}/reject': inTeam('platformAdmin'),
  'POST /servers/{slug}/releases/{id}/withdraw': editors,
  'POST /servers/{slug}/releases/{id}/finish': inTeam(from('editor'), 'platformAdmin'),
  'POST /servers/{slug}/release-tokens': inTeam(from('admin')),
  'GET /servers/{slug}/release-tokens': inTeam(from('admin'), PLATFORM),
  'DELETE /servers/{slug}/release-tokens/{id}': blockers,
  'POST /servers/{slug}/blocks': blockers,
  'GET /servers/{slug}/blocks': readers,
  'DELETE /servers/{slug}/blocks/{id}': blockers,
  'GET /servers/{slug}/block-impact': readers,
};

import { from, inTeam, PLATFORM } from './rows.js';

const readers = inTeam(from('member'), PLATFORM);

export const rows = {
  'GET /servers/{slug}/changes': readers,
  'GET /servers/{slug}/changes/groups': readers,
  'POST /servers/{slug}/changes/accept': inTeam('platformAdmin'),
  'POST /servers/{slug}/changes/undo': inTeam('platformAdmin'),
  'GET /servers/{slug}/changes/progress': readers,
  'GET /servers/{slug}/diff?from=0': readers,
  'GET /servers/{slug}/state': readers,
  'GET /servers/{slug}/timeline': readers,
  'GET /servers/{slug}/capabilities/timeline?kind=tool&name=search': readers,
  'GET /servers/{slug}/impact': readers,
  'GET /servers/{slug}/gateways': readers,
};

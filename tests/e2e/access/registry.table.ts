import { from, inTeam, PLATFORM, signedIn, TEAM_ROLES } from './rows.js';

const readers = inTeam(TEAM_ROLES, PLATFORM);
const editors = inTeam(from('editor'));
const admins = inTeam(from('admin'));
const reviewers = inTeam('platformAdmin');

export const rows = {
  'GET /catalog': signedIn,
  'GET /catalog/capability?server=files&name=search': signedIn,
  'GET /catalog/servers': signedIn,
  'GET /review-queue': signedIn,
  'GET /servers': signedIn,
  'POST /teams/{team}/servers': editors,
  'POST /teams/{team}/import-preview': editors,
  'GET /servers/{slug}': readers,
  'GET /servers/{slug}/capabilities': readers,
  'GET /servers/{slug}/history': readers,
  'GET /servers/{slug}/checks': readers,
  'PATCH /servers/{slug}': editors,
  'POST /servers/{slug}/edit-preview': editors,
  'POST /servers/{slug}/refresh': editors,
  'POST /servers/{slug}/checks': editors,
  'DELETE /servers/{slug}': admins,
  'POST /servers/{slug}/publish': admins,
  'POST /servers/{slug}/withdraw': admins,
  'POST /servers/{slug}/approve': reviewers,
  'POST /servers/{slug}/reject': reviewers,
  'POST /servers/{slug}/approvals': reviewers,
  'POST /servers/{slug}/rejections': reviewers,
  'POST /servers/{slug}/changes/reject': reviewers,
  'POST /servers/{slug}/overrides': reviewers,
};

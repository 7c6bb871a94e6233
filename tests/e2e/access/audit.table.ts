import { TEAM } from '../../support/ledger.js';
import { from, inTeam, PLATFORM, signedIn } from './rows.js';

export const rows = {
  'GET /audit': signedIn,
  [`GET /audit?team=${TEAM}`]: inTeam(from('editor'), PLATFORM),
};

import { only, PLATFORM } from './rows.js';

export const rows = {
  'GET /projections': only(PLATFORM),
  'POST /projections/rebuild': only('platformAdmin'),
};

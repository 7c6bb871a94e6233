import { anyone, only, signedIn } from './rows.js';

export const rows = {
  'GET /sign-in': anyone,
  'POST /sign-out': anyone,
  'POST /me/sign-in-link': signedIn,
  'DELETE /me/sessions': signedIn,
  'POST /people/{id}/sign-in-link': only('platformAdmin'),
  'DELETE /people/{id}/sessions': only('platformAdmin'),
  'DELETE /people/{id}/oidc-identity': only('platformAdmin'),
};

import { refuseTwoCredentials } from '../oauth/edits.js';
import { invalid } from '../refusal.js';
import { placeKey, secretPlaces, type ServerSettings } from './settings.js';

/** A request has one value under a name, so nothing may be both plain and secret. */
export function refuseClashes({ auth, userAuthorization, query, headers }: ServerSettings) {
  refuseTwoCredentials(auth.mode, userAuthorization);
  const secret = new Set(auth.mode === 'header' ? secretPlaces(auth).map(placeKey) : []);
  const message = 'is also the name of a secret in the authentication';
  for (const name of Object.keys(query)) {
    if (secret.has(placeKey({ name, in: 'query' }))) throw invalid(`query.${name}`, message);
  }
  for (const name of Object.keys(headers)) {
    if (secret.has(placeKey({ name }))) throw invalid(`headers.${name}`, message);
  }
}

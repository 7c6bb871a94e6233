import { Refusal } from '../refusal.js';

type Code =
  | 'invalid_request'
  | 'invalid_client'
  | 'invalid_grant'
  | 'invalid_target'
  | 'access_denied'
  | 'unsupported_grant_type'
  | 'unsupported_response_type'
  | 'invalid_redirect_uri'
  | 'invalid_client_metadata';

/** A refusal whose code is OAuth's own. */
export const oauthError = (code: Code, message: string) =>
  new Refusal(code === 'access_denied' ? 'forbidden' : 'invalid', code, message);

/** RFC 6749, section 3.1: an empty parameter counts as absent, and none may be repeated. */
export function optional(parameters: URLSearchParams, name: string): string | undefined {
  const [value, ...more] = parameters.getAll(name);
  if (more.length === 0) return value || undefined;
  const code = name === 'resource' ? 'invalid_target' : 'invalid_request';
  throw oauthError(code, `The client sent ${name} more than once.`);
}

export function required(parameters: URLSearchParams, name: string): string {
  const value = optional(parameters, name);
  if (value === undefined) throw oauthError('invalid_request', `The client sent no ${name}.`);
  return value;
}

/** The classes of a failed exchange with a server, each with its label for people. */
export const FAILURE_LABELS = {
  unreachable: "Couldn't reach the server",
  credentials_refused: 'Credentials refused',
  not_found: 'Not found: check the URL',
  rate_limited: 'Rate limited',
  request_refused: 'Request refused',
  unexpected_response: 'Unexpected response: is this an MCP server?',
  settings_problem: 'Settings problem',
  timeout: 'No answer in time',
  too_large: 'Response too large',
  address_not_allowed: 'Address not allowed: private, loopback or a redirect',
} as const;

export const REQUIRES_SIGN_IN = 'Reachable — requires sign-in';

export type FailureCode = keyof typeof FAILURE_LABELS;
export const FAILURE_CODES = Object.keys(FAILURE_LABELS) as FailureCode[];

export interface Failure {
  readonly code: FailureCode;
  /** A short message, free of secrets and of control characters. */
  readonly message: string;
}

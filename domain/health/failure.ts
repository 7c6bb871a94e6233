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

export const ASKED_FOR = { oauth: 'an OAuth sign-in', credentials: 'a key or a sign-in' } as const;

export const REQUIRES_SIGN_IN = 'Reachable — requires sign-in';

export type FailureCode = keyof typeof FAILURE_LABELS;
export const FAILURE_CODES = Object.keys(FAILURE_LABELS) as FailureCode[];

export interface Failure {
  readonly code: FailureCode;
  /** A short message, free of secrets and of control characters. */
  readonly message: string;
  /** Set if the server refused a request that had no credentials to refuse. */
  readonly asksFor?: keyof typeof ASKED_FOR | undefined;
  /** Where a redirect leads, without its query. */
  readonly redirectsTo?: string | undefined;
}

export const failureLabel = ({ code, asksFor }: Failure) =>
  asksFor ? `Asks for ${ASKED_FOR[asksFor]}` : FAILURE_LABELS[code];

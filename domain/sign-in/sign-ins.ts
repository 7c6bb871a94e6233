import type { Aggregate, EventOf } from '../events.js';
import type { LinkSource } from './link.js';

/** `issuedBy` tells a person's own sign-in from one that somebody else could have made. */
export type SignInMethod =
  | {
      readonly method: 'link';
      readonly link: string;
      readonly source: LinkSource;
      readonly issuedBy: string;
    }
  | { readonly method: 'oidc'; readonly issuer: string };

export type SignInEvent = EventOf<{
  SignedIn: { person: string; session: string } & SignInMethod;
  SignedOut: { person: string; session: string };
  SignedOutEverywhere: { person: string };
  IdentityUnlinked: { person: string };
  SignInLinkIssued: { person: string; link: string; source: LinkSource; expiresAt: string };
}>;

const ACTIONS: Record<SignInEvent['type'], string> = {
  SignedIn: 'person.sign_in',
  SignedOut: 'person.sign_out',
  SignedOutEverywhere: 'person.sign_out_everywhere',
  IdentityUnlinked: 'person.unlink',
  SignInLinkIssued: 'person.sign_in_link',
};

/** `signin-<person id>`. It is for the audit log alone: no decision loads it. */
export const signIns: Aggregate<undefined, SignInEvent> = {
  category: 'signin',
  initial: undefined,
  fold: () => undefined,
  audit: ({ type, data }) => ({
    action: ACTIONS[type],
    target: { type: 'person', id: data.person },
  }),
};

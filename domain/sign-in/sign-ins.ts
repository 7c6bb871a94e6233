import { z } from 'zod';
import { eventType, factLog, type Event, type Shape } from '../events.js';
import { LINK_MINUTES, type LinkSource } from './link.js';

const about = z.object({ person: z.string() });
const session = about.extend({ session: z.string() });
const link = { link: z.string(), source: z.enum(Object.keys(LINK_MINUTES) as LinkSource[]) };

/** `issuedBy` tells a person's own sign-in from one that somebody else could have made. */
const methodSchema = z.discriminatedUnion('method', [
  z.object({ method: z.literal('link'), ...link, issuedBy: z.string() }),
  z.object({ method: z.literal('oidc'), issuer: z.string() }),
]);
export type SignInMethod = Shape<typeof methodSchema>;

const EVENTS = {
  SignedIn: eventType(1, session.and(methodSchema)),
  SignedOut: eventType(1, session),
  SignedOutEverywhere: eventType(1, about),
  IdentityUnlinked: eventType(1, about),
  SignInLinkIssued: eventType(1, about.extend({ ...link, expiresAt: z.string() })),
};

const ACTIONS: Record<keyof typeof EVENTS, string> = {
  SignedIn: 'person.sign_in',
  SignedOut: 'person.sign_out',
  SignedOutEverywhere: 'person.sign_out_everywhere',
  IdentityUnlinked: 'person.unlink',
  SignInLinkIssued: 'person.sign_in_link',
};

/** `signin-<person id>`. It is for the audit log alone: no decision loads it. */
export const signIns = factLog('signin', EVENTS, ({ type, data }) => ({
  action: ACTIONS[type],
  target: { type: 'person', id: data.person },
}));

/** Whether `event` is a start's printing of a link. */
export const isFirstLink = (event: Event | undefined) =>
  event?.type === 'SignInLinkIssued' &&
  (event.data as { source: unknown }).source === 'first_start';

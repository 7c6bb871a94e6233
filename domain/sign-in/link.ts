import { isActivePerson, personWithEmail, type Access } from '../access/access.js';
import { isActiveAdmin } from '../access/permissions.js';
import { Refusal } from '../refusal.js';

export const LINK_PREFIX = 'mll_';
export const LINK_PATH = '/sign-in/link';

/** A link that must reach somebody else lasts longer than one that its maker opens. */
export const LINK_MINUTES = { first_start: 1440, admin: 1440, self: 15, host: 15 } as const;
export type LinkSource = keyof typeof LINK_MINUTES;

/** A link names this in place of a person to sign in whoever is a platform admin. */
export const ANY_ADMIN = 'admin';

export interface Link {
  readonly id: string;
  /** A person's id. The host cannot look people up, so it may give an email or `ANY_ADMIN`. */
  readonly person: string;
  readonly source: LinkSource;
  readonly issuedBy: string;
  readonly expiresAt: number;
}

/** The secret is the fragment, which browsers send to no server and so to no log. */
export const linkAddress = (appUrl: string, secret: string) => `${appUrl}${LINK_PATH}#${secret}`;

const SECRET = new RegExp(`${LINK_PREFIX}[\\w-]{43}`);

/** The secret in a pasted link, which a mail program may have wrapped or rewritten. */
export const secretIn = (pasted: string) => SECRET.exec(pasted.replaceAll(/\s/g, ''))?.[0];

const refused = (message: string) => new Refusal('forbidden', 'link_not_usable', message);

export const unusableLink = () =>
  refused(
    'This sign-in link is incomplete, expired, replaced or already used. Ask a platform admin ' +
      'for a new one, and tell them if it was used by somebody else. If you are the only admin, ' +
      'the sign-in page says how to make one.',
  );

/** Whom `link` signs in at `now`. */
export function personOfLink(access: Access, link: Link | undefined, now: number) {
  if (link === undefined || now >= link.expiresAt) throw unusableLink();
  const isAdmin = (id: string) => isActiveAdmin(access, id);
  if (link.source === 'admin' && !isAdmin(link.issuedBy)) throw unusableLink();
  const wanted = link.person.toLowerCase();
  const id = wanted === ANY_ADMIN ? [...access.platform.admins.keys()].find(isAdmin) : wanted;
  const person = access.people.get(id ?? '') ?? personWithEmail(access, wanted);
  if (person && isActivePerson(access, person.id)) return { link, person };
  throw refused('This link is for an account that does not exist, or is suspended.');
}

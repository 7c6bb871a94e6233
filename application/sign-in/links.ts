import { randomUUID } from 'node:crypto';
import { isActivePerson } from '../../domain/access/access.js';
import { credentialDigest } from '../../domain/access/credential.js';
import { conflict } from '../../domain/refusal.js';
import {
  LINK_MINUTES,
  LINK_PREFIX,
  linkAddress,
  personOfLink,
  secretIn,
  unusableLink,
  type Link,
  type LinkSource,
} from '../../domain/sign-in/link.js';
import { signIns } from '../../domain/sign-in/sign-ins.js';
import { MINUTE_MS } from '../../domain/time.js';
import type { Authority } from '../access/authority.js';
import type { Command, Commands } from '../command.js';
import type { LinkStore } from '../ports/sign-in-links.js';
import { randomSecret } from '../random-secret.js';

export function newLink(appUrl: string, wanted: Omit<Link, 'id' | 'expiresAt'>) {
  const secret = randomSecret(LINK_PREFIX);
  const expiresAt = Date.now() + LINK_MINUTES[wanted.source] * MINUTE_MS;
  return {
    digest: credentialDigest(secret),
    link: { ...wanted, id: randomUUID(), expiresAt },
    shown: { url: linkAddress(appUrl, secret), expiresAt: new Date(expiresAt).toISOString() },
  };
}

export type Links = ReturnType<typeof createLinks>;

/** `issuer` is the provider at which people sign in, if there is one. */
export function createLinks(
  { commands, authority }: { commands: Commands; authority: Authority },
  store: LinkStore,
  { appUrl, issuer }: { appUrl: string; issuer: string | undefined },
) {
  /** Whom a pasted link would sign in. It spends nothing. */
  async function inspect(pasted: string) {
    const secret = secretIn(pasted);
    if (secret === undefined) throw unusableLink();
    const link = await store.find(credentialDigest(secret));
    return { secret, ...personOfLink(await authority.confirmed(), link, Date.now()) };
  }

  return {
    issuer,
    inspect,

    /** The audit entry comes first, so no link that this makes is without one. */
    async issue(command: Command, person: string, source: LinkSource) {
      if (!isActivePerson(authority.latest(), person)) {
        throw conflict('person_not_active', 'That person is suspended. Reinstate them first.');
      }
      const { digest, link, shown } = newLink(appUrl, { person, source, issuedBy: command.actor });
      await commands.record(command, signIns, person, {
        type: 'SignInLinkIssued',
        data: { person, link: link.id, source, expiresAt: shown.expiresAt },
      });
      await store.add(digest, link);
      return shown;
    },

    async spend(pasted: string) {
      const { secret, link, person } = await inspect(pasted);
      if (!(await store.take(credentialDigest(secret)))) throw unusableLink();
      const { id, source, issuedBy } = link;
      return { person: person.id, how: { method: 'link', link: id, source, issuedBy } as const };
    },

    removeOf: (person: string) => store.removeOf(person),

    removeExpired: () => store.removeExpired(Date.now()),
  };
}

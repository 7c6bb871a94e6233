import { requirePerson } from '../../domain/access/access.js';
import { conflict } from '../../domain/refusal.js';
import { anyPerson, asPlatformAdmin, useCase, type Asked } from '../use-case.js';

function issueLink({ services: { links }, asker }: Asked, person: string) {
  // A link would be a way around the provider's own rules, such as a second factor.
  if (links.issuer !== undefined) {
    const message = `People sign in at ${links.issuer}. Links are made only on the host.`;
    throw conflict('links_disabled', message);
  }
  return links.issue(asker, person, person === asker.actor ? 'self' : 'admin');
}

export const issueOwnLink = useCase(anyPerson, (asked) => issueLink(asked, asked.asker.actor));

export const issueLinkFor = useCase(asPlatformAdmin, (asked, person: string) =>
  issueLink(asked, requirePerson(asked.asker.access, person).id),
);

export const endOwnSessions = useCase(anyPerson, ({ services, asker }) =>
  services.sessions.endAllOf(asker, asker.actor),
);

export const endSessionsOf = useCase(asPlatformAdmin, ({ services, asker }, person: string) =>
  services.sessions.endAllOf(asker, requirePerson(asker.access, person).id),
);

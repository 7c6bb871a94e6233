import { authenticate, requirePerson } from '../../domain/access/access.js';
import {
  CREDENTIAL_DAYS,
  credentials,
  redeem,
  unusableCode,
} from '../../domain/access/credential.js';
import { isActiveAdmin } from '../../domain/access/permissions.js';
import { enrol, people } from '../../domain/access/person.js';
import type { Services } from '../services.js';
import { asPlatformAdmin, useCase } from '../use-case.js';
import { issueCredential, revokeCredentials, type WantedCredential } from './credentials.js';

/** A code that `person` can exchange for a management token. It replaces any earlier one. */
export const issueEnrolmentCode = useCase(
  asPlatformAdmin,
  async ({ services, asker }, person: string) => {
    requirePerson(asker.access, person);
    await revokeCredentials(services, asker, person, 'enrolment');
    const { issued, secret } = await issueCredential(services, asker, {
      kind: 'enrolment',
      holder: { type: 'user', id: person },
      name: 'Enrolment code',
      expiresInDays: CREDENTIAL_DAYS.enrolment,
    });
    return { code: secret, expiresAt: issued.expiresAt };
  },
);

/**
 * An admin who used a code themselves could not hide it: the code is spent, the person's other
 * management tokens stop, and their profile and the audit log name the admin.
 */
export async function redeemEnrolmentCode(
  services: Services,
  requestId: string,
  secret: string,
  token: WantedCredential,
) {
  const { commands, authority } = services;
  const access = await authority.confirmed();
  const now = Date.now();
  const code = authenticate(access, 'enrolment', secret, now);
  const by = code?.issuedBy;
  if (!code || !by || !isActiveAdmin(access, by)) throw unusableCode();
  const { holder } = code;
  const command = { actor: holder.id, requestId };
  const at = new Date(now).toISOString();
  await commands.execute(command, credentials, code.id, (state) => redeem(state, now));
  await commands.execute(command, people, holder.id, (person) => enrol(person, { by, at }));
  await revokeCredentials(services, command, holder.id, 'token');
  return issueCredential(services, command, { ...token, kind: 'token', holder, issuedBy: by });
}

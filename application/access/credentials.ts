import { randomUUID } from 'node:crypto';
import { credentialsOf } from '../../domain/access/access.js';
import {
  CREDENTIAL_DAYS,
  CREDENTIAL_PREFIXES,
  credentialDigest,
  credentials,
  issue,
  isUsable,
  requireRoom,
  revoke,
  type CredentialKind,
  type Issued,
} from '../../domain/access/credential.js';
import { requireMayRevoke } from '../../domain/access/permissions.js';
import { notFound } from '../../domain/refusal.js';
import { DAY_MS } from '../../domain/time.js';
import type { Command } from '../command.js';
import { randomSecret } from '../random-secret.js';
import type { Services } from '../services.js';
import { anyPerson, useCase } from '../use-case.js';

export const newSecret = (kind: CredentialKind) => randomSecret(CREDENTIAL_PREFIXES[kind]);

type CredentialRequest = Pick<Issued, 'kind' | 'holder' | 'name' | 'issuedBy' | 'scope'> & {
  readonly expiresInDays?: number | undefined;
};

/** Only the digest is stored, so the secret that this gives can never be shown again. */
export async function issueCredential(
  { commands, authority }: Services,
  command: Command,
  { expiresInDays = CREDENTIAL_DAYS.default, ...request }: CredentialRequest,
  { id, secret } = { id: randomUUID() as string, secret: newSecret(request.kind) },
) {
  const now = Date.now();
  requireRoom(credentialsOf(authority.latest(), request.holder.id, request.kind), now);
  const issued = {
    issuedBy: command.actor,
    ...request,
    id,
    digest: credentialDigest(secret),
    createdAt: new Date(now).toISOString(),
    expiresAt: new Date(now + expiresInDays * DAY_MS).toISOString(),
  };
  await commands.execute(command, credentials, id, (state) => issue(state, issued));
  return { issued, secret };
}

/** Revokes all that a person or service account holds, or only those of `kind`. */
export async function revokeCredentials(
  { commands, authority }: Services,
  command: Command,
  holder: string,
  kind?: CredentialKind,
) {
  for (const held of credentialsOf(await authority.confirmed(), holder, kind)) {
    if (isUsable(held, Date.now())) await commands.execute(command, credentials, held.id, revoke);
  }
}

export type WantedCredential = Pick<CredentialRequest, 'name' | 'expiresInDays'>;

export const createOwnCredential = useCase(
  anyPerson,
  ({ services, asker }, kind: 'key' | 'token', wanted: WantedCredential) =>
    issueCredential(services, asker, {
      ...wanted,
      kind,
      holder: { type: 'user', id: asker.actor },
    }),
);

export const revokeCredential = useCase(
  anyPerson,
  ({ services, asker }, kind: CredentialKind, id: string) =>
    services.commands.execute(asker, credentials, id, (credential) => {
      if (credential?.kind !== kind) throw notFound(kind);
      requireMayRevoke(asker, credential);
      return revoke(credential);
    }),
);

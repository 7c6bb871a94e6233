import { randomUUID } from 'node:crypto';
import { credentialsOf } from '../../domain/access/access.js';
import {
  CREDENTIAL_DAYS,
  CREDENTIAL_PREFIXES,
  credentialDigest,
  credentials,
  issue,
  requireRoom,
  type CredentialKind,
  type GrantScope,
  type Holder,
} from '../../domain/access/credential.js';
import { DAY_MS } from '../../domain/time.js';
import type { Command } from '../command.js';
import { randomSecret } from '../random-secret.js';
import type { Services } from '../services.js';

export const newSecret = (kind: CredentialKind) => randomSecret(CREDENTIAL_PREFIXES[kind]);

export interface CredentialRequest {
  readonly kind: CredentialKind;
  readonly holder: Holder;
  readonly name: string;
  readonly issuedBy?: string | undefined;
  readonly scope?: GrantScope;
  readonly expiresInDays?: number | undefined;
}

/** Only the digest is stored, so the secret that this gives can never be shown again. */
export async function issueCredential(
  { commands, snapshot }: Services,
  command: Command,
  { expiresInDays = CREDENTIAL_DAYS.default, ...request }: CredentialRequest,
  { id, secret }: { id: string; secret: string } = {
    id: randomUUID(),
    secret: newSecret(request.kind),
  },
) {
  const now = Date.now();
  requireRoom(credentialsOf(snapshot.current().access, request.holder.id, request.kind), now);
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

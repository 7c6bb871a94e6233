import { credentialsOf } from '../../domain/access/access.js';
import {
  credentials,
  isUsable,
  revoke,
  type CredentialKind,
} from '../../domain/access/credential.js';
import type { Command } from '../command.js';
import type { Services } from '../services.js';

/** Revokes all that a person or service account holds, or only those of `kind`. */
export async function revokeCredentials(
  { commands, snapshot }: Services,
  command: Command,
  holder: string,
  kind?: CredentialKind,
) {
  const { access } = await snapshot.sync();
  for (const held of credentialsOf(access, holder, kind)) {
    if (isUsable(held, Date.now())) await commands.execute(command, credentials, held.id, revoke);
  }
}

import { randomUUID, scryptSync } from 'node:crypto';
import { addPerson, people } from '../../domain/access/person.js';
import { initialise } from '../../domain/access/platform-decisions.js';
import { platform, PLATFORM_ID } from '../../domain/access/platform.js';
import { systemCommand } from '../command.js';
import type { Services } from '../services.js';
import { issueCredential, newSecret } from './credentials.js';

/** A UUID that replicas with the same token agree on, and from which the token cannot be had. */
const derivedId = (token: string) =>
  scryptSync(token, 'mcp-ledger first admin', 16)
    .toString('hex')
    .replace(/^(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-8$3-8$4-');

/**
 * Gives an empty installation its first admin, and returns their token if it did. The platform's
 * event comes last, so a start that is cut short leaves the installation empty for the next one.
 */
export async function bootstrap(services: Services, given?: string) {
  const { commands, profiles } = services;
  if ((await commands.load(platform, PLATFORM_ID)).state.installationId) return undefined;
  const command = systemCommand();
  const secret = given ?? newSecret('token');
  const admin = derivedId(secret);
  await profiles.save(admin, { name: 'First admin' });
  await commands.execute(command, people, admin, (person) => addPerson(person, admin));
  const holder = { type: 'user', id: admin } as const;
  await issueCredential(
    services,
    command,
    { kind: 'token', holder, name: 'First token' },
    { id: admin, secret },
  );
  const { events } = await commands.execute(command, platform, PLATFORM_ID, (state) =>
    initialise(state, { installationId: randomUUID(), admin }),
  );
  return events.length > 0 ? { admin, token: secret } : undefined;
}

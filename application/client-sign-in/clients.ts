import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { credentialDigest } from '../../domain/access/credential.js';
import { isDocumentId, readRegistration, type Client } from '../../domain/client-sign-in/client.js';
import { oauthError } from '../../domain/client-sign-in/oauth-error.js';
import { RATE_WINDOW_MS } from '../../domain/gateway/rate-limit.js';
import { Refusal } from '../../domain/refusal.js';
import { DAY_MS } from '../../domain/time.js';
import type { ClientStore } from '../ports/client-sign-in.js';
import { randomSecret } from '../random-secret.js';

/** Anybody may register. At this rate, a flood takes half an hour to push a registration out. */
export const REGISTRATIONS_PER_MINUTE = 300;
const CLIENT_SECRET_PREFIX = 'mlc_';
const MAX_UNUSED_CLIENTS = 10_000;
/** An allowed client is kept for longer than any grant can last. */
const KEEP_ALLOWED_MS = 400 * DAY_MS;

export type Clients = ReturnType<typeof createClients>;

const unknownClient = () =>
  oauthError(
    'invalid_client',
    'The client is not registered here, or its secret is wrong. Remove the gateway from the ' +
      'client, and add it again.',
  );

export function createClients(store: ClientStore, fromDocument: (id: string) => Promise<Client>) {
  let minute = { endsAt: 0, used: 0 };

  function requireAllowance(now: number) {
    if (now >= minute.endsAt) minute = { endsAt: now + RATE_WINDOW_MS, used: 0 };
    if (minute.used++ < REGISTRATIONS_PER_MINUTE) return;
    const retryAfterSeconds = Math.ceil((minute.endsAt - now) / 1000);
    const message = `Too many clients are registering. Try again in ${retryAfterSeconds} s.`;
    throw new Refusal('rate_limited', 'too_many_requests', message, { retryAfterSeconds });
  }

  async function registered(id: string) {
    const client = z.uuid().safeParse(id).success ? await store.find(id) : undefined;
    if (client === undefined) throw unknownClient();
    return client;
  }

  return {
    async register(json: unknown) {
      const { authMethod, ...described } = readRegistration(json);
      requireAllowance(Date.now());
      const secret = authMethod === 'none' ? undefined : randomSecret(CLIENT_SECRET_PREFIX);
      const client = { ...described, id: randomUUID() };
      const secretDigest = secret === undefined ? null : credentialDigest(secret);
      await store.add({ ...client, secretDigest }, MAX_UNUSED_CLIENTS);
      return { client, authMethod, secret };
    },

    find: (id: string): Promise<Client> => (isDocumentId(id) ? fromDocument(id) : registered(id)),

    /** Fetches nothing, so a stranger can never make this installation send a request. */
    async authenticate(id: string, secret: string | undefined): Promise<void> {
      if (isDocumentId(id)) return;
      const { secretDigest } = await registered(id);
      if (secretDigest !== null && secretDigest !== credentialDigest(secret ?? '')) {
        throw unknownClient();
      }
    },

    async keep({ id }: Client) {
      if (!isDocumentId(id)) await store.markAllowed(id, Date.now());
    },

    removeAbandoned: () => store.removeAllowedBefore(Date.now() - KEEP_ALLOWED_MS),
  };
}

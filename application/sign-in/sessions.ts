import { randomUUID } from 'node:crypto';
import { isActivePerson, type Access } from '../../domain/access/access.js';
import { credentialDigest } from '../../domain/access/credential.js';
import { Refusal } from '../../domain/refusal.js';
import {
  MAX_SESSIONS_PER_PERSON,
  sessionEnd,
  type Session,
  type SessionLimits,
} from '../../domain/sign-in/session.js';
import { signIns, type SignInMethod } from '../../domain/sign-in/sign-ins.js';
import type { Authority } from '../access/authority.js';
import type { Command, Commands } from '../command.js';
import type { SessionStore } from '../ports/sessions.js';
import { randomSecret } from '../random-secret.js';

const SESSION_PREFIX = 'mls_';
/** A session's last use is written down this many times in an idle period, at most. */
const TOUCHES = 100;

export type Sessions = ReturnType<typeof createSessions>;

export const notActive = () =>
  new Refusal(
    'forbidden',
    'person_not_active',
    'This account is suspended or erased. A platform admin can tell you more.',
  );

/** A cookie ends in its proof's digest, and is looked up whole, so the two cannot be parted. */
const endingOf = (proof: string) => `.${credentialDigest(proof)}`;

export const isProofOf = (secret: string, proof: string) => secret.endsWith(endingOf(proof));

export function createSessions(
  { commands, authority }: { commands: Commands; authority: Authority },
  store: SessionStore,
  limits: SessionLimits,
) {
  return {
    limits,

    /** Audits a sign-in, then starts its session. Gives the cookie's secret and its proof. */
    async begin(person: string, how: SignInMethod, requestId: string) {
      if (!isActivePerson(await authority.confirmed(), person)) throw notActive();
      const id = randomUUID();
      await commands.record({ actor: person, requestId }, signIns, person, {
        type: 'SignedIn',
        data: { person, session: id, ...how },
      });
      const [proof, now] = [randomSecret(), Date.now()];
      const secret = randomSecret(SESSION_PREFIX) + endingOf(proof);
      const session = { id, person, beganAt: now, usedAt: now };
      await store.add(credentialDigest(secret), session, MAX_SESSIONS_PER_PERSON);
      return { secret, proof };
    },

    /** The session of `secret`, if it lasts and its person may act. Unless `idle`, this is a use. */
    async use(secret: string, access: Access, idle = false): Promise<Session | undefined> {
      const [digest, now] = [credentialDigest(secret), Date.now()];
      const session = await store.find(digest);
      if (!session || now >= sessionEnd(session, limits)) return undefined;
      if (!isActivePerson(access, session.person)) return undefined;
      if (!idle && now - session.usedAt > limits.idleMs / TOUCHES) await store.touch(digest, now);
      return session;
    },

    /** Those of `people` who have a session that lasts. */
    async signedInAmong(people: readonly string[]) {
      const lasting = (await store.of(people)).filter((it) => Date.now() < sessionEnd(it, limits));
      return lasting.map(({ person }) => person);
    },

    async end(session: Session, requestId: string): Promise<void> {
      const { id, person } = session;
      await store.remove(session);
      await commands.record({ actor: person, requestId }, signIns, person, {
        type: 'SignedOut',
        data: { person, session: id },
      });
    },

    async endAllOf(command: Command, person: string): Promise<void> {
      await store.removeOf(person);
      await commands.record(command, signIns, person, {
        type: 'SignedOutEverywhere',
        data: { person },
      });
    },

    removeOf: (person: string) => store.removeOf(person),

    removeExpired: () => store.removeExpired(limits, Date.now()),
  };
}

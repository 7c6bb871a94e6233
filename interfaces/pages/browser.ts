import { parse, serialize } from 'cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { LiveSnapshot } from '../../application/ports/snapshot.js';
import type { Sessions } from '../../application/sign-in/sessions.js';
import type { Access } from '../../domain/access/access.js';
import { Refusal } from '../../domain/refusal.js';
import { localPath, type Session } from '../../domain/sign-in/session.js';
import type { SignInMethod } from '../../domain/sign-in/sign-ins.js';

export const SIGN_IN_PATH = '/sign-in';

/** The person at a browser, and the access rules as of their request. */
export interface Visitor {
  readonly person: string;
  readonly session: Session;
  readonly access: Access;
}

export type Browser = ReturnType<typeof createBrowser>;

/** Over https, the prefix keeps other hosts of the same domain from planting the cookie. */
export function cookieNamed(base: string, appUrl: string) {
  const secure = appUrl.startsWith('https:');
  const name = secure ? `__Host-${base}` : base;
  const attributes = { httpOnly: true, sameSite: 'lax', path: '/', secure } as const;
  const set = (reply: FastifyReply, value: string, lifetimeMs: number) =>
    void reply.header(
      'set-cookie',
      serialize(name, value, { ...attributes, maxAge: Math.ceil(lifetimeMs / 1000) }),
    );
  return {
    read: ({ headers }: FastifyRequest) => parse(headers.cookie ?? '')[name],
    set,
    clear: (reply: FastifyReply) => set(reply, '', 0),
  };
}

/** Sessions as browsers carry them. */
export function createBrowser(sessions: Sessions, snapshot: LiveSnapshot, appUrl: string) {
  const cookie = cookieNamed('mcp_ledger_session', appUrl);

  /** The CSRF check. Browsers name the origin of all but a GET, and no page can falsify it. */
  function requireOwnOrigin({ method, headers }: FastifyRequest) {
    if (method === 'GET' || headers.origin === appUrl) return;
    const message = `Only pages of ${appUrl} may do this from a browser. Open it at that address.`;
    throw new Refusal('forbidden', 'cross_site_request', message);
  }

  /** Who is signed in, if anybody. Refuses a change that another site asked their browser for. */
  async function visitor(request: FastifyRequest, known?: Access): Promise<Visitor | undefined> {
    const secret = cookie.read(request);
    if (!secret) return undefined;
    const access = known ?? (await snapshot.sync()).access;
    const session = await sessions.use(secret, access);
    if (!session) return undefined;
    requireOwnOrigin(request);
    return { person: session.person, session, access };
  }

  return {
    sessions,
    requireOwnOrigin,
    visitor,

    /** Sends the browser to sign in, and then on to `next`: by default, back here. */
    askToSignIn: (request: FastifyRequest, reply: FastifyReply, next = request.url) =>
      reply.redirect(`${appUrl}${SIGN_IN_PATH}?next=${encodeURIComponent(localPath(next))}`, 303),

    /** Always with a new secret. A session that the browser had before is ended. */
    async signIn(request: FastifyRequest, reply: FastifyReply, person: string, how: SignInMethod) {
      const earlier = await visitor(request);
      const secret = await sessions.begin(person, how, request.id);
      if (earlier) await sessions.end(earlier.session, request.id);
      cookie.set(reply, secret, sessions.limits.lifetimeMs);
    },

    async signOut(request: FastifyRequest, reply: FastifyReply) {
      const current = await visitor(request);
      if (current === undefined) return;
      await sessions.end(current.session, request.id);
      cookie.clear(reply);
    },
  };
}

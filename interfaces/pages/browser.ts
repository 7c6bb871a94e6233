import { parse, serialize } from 'cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { ReadServices } from '../../application/services.js';
import { isProofOf } from '../../application/sign-in/sessions.js';
import type { Access } from '../../domain/access/access.js';
import { Refusal } from '../../domain/refusal.js';
import { localPath, PROOF, type Session } from '../../domain/sign-in/session.js';
import type { SignInMethod } from '../../domain/sign-in/sign-ins.js';
import { formOf, queryOf } from './forms.js';
import { html, sendPage } from './html.js';

export const SIGN_IN_PATH = '/sign-in';
/** Names, in the browser's storage, the page that is waiting for a sign-in. */
export const NEXT_KEY = 'mcp-ledger.after-sign-in';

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

/** Stores the session's proof, which no other page ever sends to a browser. */
const KEEP_PROOF = `
const onward = document.getElementById('onward');
localStorage.setItem('${PROOF.name}', onward.dataset.proof);
localStorage.removeItem('${NEXT_KEY}');
location.replace(onward.href);`;

const signedInPage = (proof: string, next: string) => ({
  title: 'Signed in',
  body: html`<p><a id="onward" href="${next}" data-proof="${proof}">Continue</a></p>
    <noscript><p class="warning">This site needs JavaScript.</p></noscript>`,
  script: KEEP_PROOF,
});

/** The proof is in a header, a form's field, or the query of a download or an event stream. */
export function proofIn(request: FastifyRequest) {
  const fields = request.method === 'GET' ? queryOf(request) : formOf(request);
  return (request.headers[PROOF.header] ?? fields.get(PROOF.name))?.toString();
}

/** Sessions as browsers carry them. */
export function createBrowser({ sessions, authority }: ReadServices, appUrl: string) {
  const cookie = cookieNamed('mcp_ledger_session', appUrl);

  /** The CSRF check. Browsers name the origin of all but a GET, and no page can falsify it. */
  function requireOwnOrigin({ method, headers }: FastifyRequest) {
    if (method === 'GET' || headers.origin === appUrl) return;
    const message = `Only pages of ${appUrl} may do this from a browser. Open it at that address.`;
    throw new Refusal('forbidden', 'cross_site_request', message);
  }

  /** The cookie's owner. A cookie alone is enough to see a page or sign out, and nothing more. */
  async function viewer(
    request: FastifyRequest,
    known?: Access,
    idle = false,
  ): Promise<Visitor | undefined> {
    const secret = cookie.read(request);
    if (!secret) return undefined;
    const access = known ?? (await authority.confirmed());
    const session = await sessions.use(secret, access, idle);
    if (!session) return undefined;
    requireOwnOrigin(request);
    return { person: session.person, session, access };
  }

  /** Who is signed in, if one of this site's own pages sent the request. */
  async function visitor(request: FastifyRequest, known?: Access, idle = false) {
    return isProofOf(cookie.read(request) ?? '', proofIn(request) ?? '')
      ? viewer(request, known, idle)
      : undefined;
  }

  return {
    requireOwnOrigin,
    viewer,
    visitor,

    /** Sends the browser to sign in, and then on to `next`: by default, back here. */
    askToSignIn: (request: FastifyRequest, reply: FastifyReply, next = request.url) =>
      reply.redirect(`${appUrl}${SIGN_IN_PATH}?next=${encodeURIComponent(localPath(next))}`, 303),

    /** Begins a session with new secrets, ends the browser's earlier one, and leads to `next`. */
    async signIn(
      request: FastifyRequest,
      reply: FastifyReply,
      { person, how }: { person: string; how: SignInMethod },
      next: string,
    ) {
      const earlier = await viewer(request);
      const { secret, proof } = await sessions.begin(person, how, request.id);
      if (earlier) await sessions.end(earlier.session, request.id);
      cookie.set(reply, secret, sessions.limits.lifetimeMs);
      return sendPage(reply, signedInPage(proof, next));
    },

    async signOut(request: FastifyRequest, reply: FastifyReply) {
      const current = await viewer(request);
      if (current === undefined) return;
      await sessions.end(current.session, request.id);
      cookie.clear(reply);
    },
  };
}

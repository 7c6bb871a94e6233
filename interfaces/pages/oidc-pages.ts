import type { FastifyInstance } from 'fastify';
import type { OidcAttempt, OidcProvider } from '../../application/ports/oidc.js';
import type { Cipher } from '../../application/ports/secrets.js';
import { Refusal } from '../../domain/refusal.js';
import type { Claimed } from '../../domain/sign-in/claims.js';
import { localPath } from '../../domain/sign-in/session.js';
import { cookieNamed, type Browser } from './browser.js';
import { queryOf } from './forms.js';
import { OIDC_PATH } from './sign-in-pages.js';

export const OIDC_CALLBACK_PATH = `${OIDC_PATH}/callback`;

const ATTEMPT_MS = 15 * 60_000;
const SEALED_FOR = 'oidc-attempt';
/** Browsers drop a cookie of more than 4,096 bytes. */
const MAX_NEXT_LENGTH = 2500;

interface Pending extends OidcAttempt {
  readonly next: string;
  readonly expiresAt: number;
}

interface OidcNeeds {
  readonly provider: OidcProvider;
  /** Gives the person whom the provider has signed in. */
  readonly admit: (claimed: Claimed, requestId: string) => Promise<string>;
  readonly browser: Browser;
  readonly cipher: Cipher;
  readonly appUrl: string;
}

/** An attempt lives in the browser that began it, so strangers can fill no table here. */
export function oidcPages(pages: FastifyInstance, needs: OidcNeeds) {
  const { provider, admit, browser, cipher, appUrl } = needs;
  const cookie = cookieNamed('mcp_ledger_oidc', appUrl);

  pages.get(OIDC_PATH, async (request, reply) => {
    const wanted = localPath(queryOf(request).get('next'));
    const next = wanted.length > MAX_NEXT_LENGTH ? '/' : wanted;
    const { url, attempt } = await provider.begin();
    const pending: Pending = { ...attempt, next, expiresAt: Date.now() + ATTEMPT_MS };
    cookie.set(reply, cipher.seal(SEALED_FOR, JSON.stringify(pending)), ATTEMPT_MS);
    return reply.redirect(url, 303);
  });

  pages.get(OIDC_CALLBACK_PATH, async (request, reply) => {
    const answer = queryOf(request);
    const opened = cipher.open(SEALED_FOR, cookie.read(request) ?? '');
    const pending = opened === undefined ? undefined : (JSON.parse(opened) as Pending);
    if (pending?.state !== answer.get('state') || Date.now() >= pending.expiresAt) {
      throw new Refusal(
        'invalid',
        'unknown_attempt',
        `This sign-in was finished already, took too long, or did not begin in this browser at ` +
          `${appUrl}. Sign in again.`,
      );
    }
    cookie.clear(reply);
    const claimed = await provider.finish(answer, pending);
    const person = await admit(claimed, request.id);
    const how = { method: 'oidc', issuer: claimed.issuer } as const;
    return browser.signIn(request, reply, { person, how }, pending.next);
  });
}

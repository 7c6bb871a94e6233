import { api, useApi } from '../api.js';
import { fromNow } from '../ui/format.js';
import { ActionRow } from '../ui/page.js';
import { SecretButton } from '../ui/secret.js';

/** A link for the person `id`, or for the caller. With an identity provider there is none. */
export function SignInLinkRow({ id, hint }: { id?: string; hint: string }) {
  if (useApi('/sign-in').data?.method !== 'link') return null;
  async function issue() {
    const link = await (id === undefined
      ? api.post('/me/sign-in-link')
      : api.post('/people/{id}/sign-in-link', { id }));
    return { secret: link.url, note: `It works once, and expires ${fromNow(link.expiresAt)}.` };
  }
  return (
    <ActionRow title="Sign-in link" hint={hint}>
      <SecretButton label="Make link" title="Make a sign-in link" noun="link" issue={issue}>
        Whoever opens the link is signed in with this account. The audit log shows who made it.
      </SecretButton>
    </ActionRow>
  );
}

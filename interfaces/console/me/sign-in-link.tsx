import type { signInLinkSchema } from '../../api/sign-in/sign-in-routes.js';
import { api, type Answer } from '../api/client.js';
import { useApi } from '../api/queries.js';
import { ActionRow } from '../ui/action-row.js';
import { fromNow } from '../ui/format.js';
import { SecretButton } from '../ui/secret.js';

/** Not offered where people sign in at an identity provider. `holder` is a path of the API. */
export function SignInLinkRow({ holder, hint }: { holder: string; hint: string }) {
  if (useApi<{ method: string }>('/sign-in').data?.method !== 'link') return null;
  async function issue() {
    const link = await api.post<Answer<typeof signInLinkSchema>>(`${holder}/sign-in-link`);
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

import { Link } from 'wouter';
import { api, path, useApi, type Me, type Person } from '../api.js';
import { SecretButton } from '../ui/dialog.js';
import { capitalised, fromNow } from '../ui/format.js';
import { ActionRow, Facts } from '../ui/page.js';
import { Text, Time } from '../ui/text.js';

export function PersonFacts({ person }: { person: Person | Me }) {
  const { name, email, platformRole, teams, enrolment } = person;
  return (
    <Facts
      facts={{
        Name: <Text>{name}</Text>,
        Email: email && <Text>{email}</Text>,
        'Platform role': capitalised(platformRole ?? 'none'),
        Teams:
          teams.length === 0
            ? 'None'
            : teams.map((team) => (
                <div key={team.slug}>
                  <Link href={path`/teams/${team.slug}`}>
                    <Text>{team.name}</Text>
                  </Link>{' '}
                  <span className="muted">{team.role}</span>
                </div>
              )),
        Enrolled: enrolment && (
          <>
            <Time at={enrolment.at} />, with a code from <Text>{enrolment.by.name}</Text>
          </>
        ),
      }}
    />
  );
}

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

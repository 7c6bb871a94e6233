import { Link } from 'wouter';
import { path } from '../api/client.js';
import type { Me, Person } from '../api/types.js';
import { capitalised } from '../ui/format.js';
import { Facts } from '../ui/page.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';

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

import { Link } from 'wouter';
import { path, type Me, type Person } from '../api.js';
import { capitalised } from '../ui/format.js';
import { Facts } from '../ui/page.js';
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

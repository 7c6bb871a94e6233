import { may, path, useApi, withQuery, type TeamDetail } from '../api.js';
import { Badge } from '../ui/badge.js';
import { LinkButton } from '../ui/button.js';
import { Notice } from '../ui/notice.js';
import { PageHeader } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Tabs } from '../ui/tabs.js';
import { Webhooks } from '../webhooks/webhooks.js';
import { POLICIES } from './choices.js';
import { TeamInvitations } from './invitations.js';
import { Members } from './members.js';
import { ServiceAccounts } from './service-accounts.js';
import { TeamSettings } from './team-settings.js';

function Sections({ team }: { team: TeamDetail }) {
  const { slug, archived, role } = team;
  const [accounts, settings] = [may(team, 'read_accounts'), may(team, 'manage_team')];
  const links = (
    <>
      <LinkButton href={withQuery('/servers', { team: slug })}>Servers</LinkButton>
      {may(team, 'read_audit') && (
        <LinkButton href={withQuery('/audit', { team: slug })}>Audit log</LinkButton>
      )}
    </>
  );
  return (
    <>
      <PageHeader
        title={team.name}
        crumbs={[{ href: '/teams', label: 'Teams' }]}
        badges={role && <Badge>Your role: {role}</Badge>}
        actions={links}
      >
        <span className="mono">{slug}</span> · {POLICIES[team.effectivePublishingPolicy].label}
      </PageHeader>
      {archived && (
        <Notice tone="warn" title="This team is archived">
          It is read-only. Its servers, gateways and service accounts are out of service.
        </Notice>
      )}
      <Tabs
        base={path`/teams/${slug}`}
        label="Team"
        tabs={[
          {
            label: 'Members',
            count: team.memberCount,
            page: (
              <>
                <Members team={team} />
                {accounts && <TeamInvitations team={team} />}
              </>
            ),
          },
          accounts && {
            at: '/service-accounts',
            label: 'Service accounts',
            page: (id) => <ServiceAccounts team={team} id={id} />,
          },
          accounts && {
            at: '/webhooks',
            label: 'Webhooks',
            page: (id) => <Webhooks team={slug} id={id} mayManage={may(team, 'manage_webhooks')} />,
          },
          settings && { at: '/settings', label: 'Settings', page: <TeamSettings team={team} /> },
        ]}
      />
    </>
  );
}

export const TeamPage = ({ slug }: { slug: string }) => (
  <Loaded query={useApi('/teams/{team}', { team: slug })}>
    {(team) => <Sections team={team} />}
  </Loaded>
);

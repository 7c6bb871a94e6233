import { Archive, Mail, MailOpen } from 'lucide-react';
import { differing } from '../../../domain/changes.js';
import {
  api,
  may,
  path,
  useApi,
  usePages,
  withQuery,
  type Invitation,
  type Team,
  type TeamDetail,
} from '../api.js';
import { INVITATION_COLUMNS } from '../me/invitations.js';
import { Badge } from '../ui/badge.js';
import { LinkButton } from '../ui/button.js';
import { ConfirmButton, DialogButton } from '../ui/dialog.js';
import { RadioField, SwitchField, TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { Notice } from '../ui/notice.js';
import { ActionRow, Card, PageHeader } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { actionsColumn, TableCard, type Column } from '../ui/table.js';
import { Tabs } from '../ui/tabs.js';
import { Text } from '../ui/text.js';
import { Webhooks } from '../webhooks/webhooks.js';
import { mayManage, POLICIES, rolesToGive, type Role } from './choices.js';
import { ConfirmImpact } from './consequences.js';
import { Members } from './members.js';
import { ServiceAccounts } from './service-accounts.js';

function InviteForm({ team }: { team: Team }) {
  const form = useForm({
    initial: { email: '', role: 'member' as Role },
    submit: (invitation) =>
      api.post('/teams/{team}/invitations', { team: team.slug, body: invitation }),
    blame: { already_member: 'email' },
    success: 'Invited',
  });
  return (
    <Form form={form} submitLabel="Invite">
      <TextField
        label="Email address"
        inputMode="email"
        hint="No mail is sent, so tell them. They find it under My keys when they sign in. It replaces any earlier invitation to that address."
        {...form.field('email')}
      />
      <RadioField label="Role" options={rolesToGive(team)} {...form.field('role')} />
    </Form>
  );
}

function TeamInvitations({ team }: { team: Team }) {
  const columns: Column<Invitation>[] = [
    { header: 'Address', cell: ({ email }) => <Text>{email}</Text> },
    ...INVITATION_COLUMNS,
    actionsColumn(
      ({ id, email, role }) =>
        mayManage(team, role) && (
          <ConfirmButton
            variant="danger"
            label="Revoke"
            title={`Revoke the invitation to ${email}?`}
            action={() => api.delete('/teams/{team}/invitations/{id}', { team: team.slug, id })}
            success="Invitation revoked"
          >
            It can no longer be accepted.
          </ConfirmButton>
        ),
    ),
  ];
  const inviting = may(team, 'manage_members') && (
    <DialogButton icon={Mail} label="Invite" title={`Invite to ${team.name}`}>
      <InviteForm team={team} />
    </DialogButton>
  );
  return (
    <TableCard
      title="Invitations"
      actions={inviting}
      rows={usePages('/teams/{team}/invitations', { team: team.slug })}
      columns={columns}
      empty={<Empty icon={MailOpen} title="No open invitations" />}
    />
  );
}

const CHOICES = { '': 'As the platform', ...POLICIES };

function General({ team }: { team: Team }) {
  const form = useForm({
    initial: {
      name: team.name,
      approveCosmetic: team.approveCosmetic,
      publishingPolicy: team.publishingPolicy ?? ('' as const),
    },
    submit(values, initial) {
      const { publishingPolicy: policy, ...others } = differing(initial, values);
      const body = { ...others, publishingPolicy: policy === '' ? null : policy };
      return api.patch('/teams/{team}', { team: team.slug, body });
    },
    success: 'Team saved',
  });
  const overruled =
    team.publishingPolicy !== null && team.publishingPolicy !== team.effectivePublishingPolicy;
  return (
    <Card>
      <Form form={form} submitLabel="Save">
        <TextField label="Name" {...form.field('name')} />
        <RadioField label="Publishing" options={CHOICES} {...form.field('publishingPolicy')} />
        {overruled && <Notice>Independent review is on, which rules out self-publish.</Notice>}
        <SwitchField
          label="Approve cosmetic changes"
          hint="The system approves a change to a published server if all of its edits are rated cosmetic. Each is in the audit log."
          {...form.field('approveCosmetic')}
        />
      </Form>
    </Card>
  );
}

const Archiving = ({ team }: { team: string }) => (
  <ConfirmImpact
    impact={useApi('/teams/{team}/impact', { team })}
    label="Archive team"
    action={() => api.post('/teams/{team}/archive', { team })}
    success="Team archived"
  />
);

const Restore = ({ team }: { team: Team }) => (
  <ConfirmButton
    label="Restore team"
    title={`Restore ${team.name}?`}
    action={() => api.post('/teams/{team}/restore', { team: team.slug })}
    success="Team restored"
  >
    Its gateways, its grants, its invitations and its service accounts’ keys work again, and its
    published servers return to the catalog.
  </ConfirmButton>
);

const TeamSettings = ({ team }: { team: Team }) =>
  team.archived ? (
    <Empty card icon={Archive} title="Nothing can be changed until the team is restored" />
  ) : (
    <div className="stack narrow">
      <General team={team} />
      <Card>
        <ActionRow title="Archive this team" hint="Nothing is deleted, and it can be restored.">
          <DialogButton wide variant="danger" label="Archive team" title={`Archive ${team.name}?`}>
            <Archiving team={team.slug} />
          </DialogButton>
        </ActionRow>
      </Card>
    </div>
  );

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
        <Notice
          tone="warn"
          title="This team is archived"
          actions={settings && <Restore team={team} />}
        >
          It is read-only. Its servers, gateways, service accounts and invitations are out of
          service until a platform admin restores it.
        </Notice>
      )}
      {team.warnings.map(({ code, message }) => (
        <Notice key={code} tone="warn">
          {message}
        </Notice>
      ))}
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

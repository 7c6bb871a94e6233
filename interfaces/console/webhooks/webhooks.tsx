import { ArrowLeft, Plus, Webhook as WebhookIcon } from 'lucide-react';
import { useLocation } from 'wouter';
import { api, path } from '../api/client.js';
import { useApi, usePages } from '../api/queries.js';
import { Badge, Status } from '../ui/badge.js';
import { LinkButton } from '../ui/button.js';
import { ConfirmButton, DialogButton } from '../ui/dialog.js';
import { number } from '../ui/format.js';
import { Card, Facts } from '../ui/page.js';
import { SecretButton } from '../ui/secret.js';
import { Empty, Loaded } from '../ui/states.js';
import { PagedTable, type Column } from '../ui/table.js';
import { Text } from '../ui/text.js';
import { TitleLink } from '../ui/title.js';
import { Deliveries, DeliveryStatus } from './deliveries.js';
import { EVENTS, FORMATS, WebhookForm, type Webhook, type WithSecret } from './webhook-form.js';

interface Scope {
  /** Without it: the platform's, listed with those of every team. */
  readonly team?: string | undefined;
  readonly mayManage: boolean;
}

const listPath = (team: string | undefined) =>
  team ? path`/teams/${team}/webhooks` : '/admin/webhooks';

const Host = ({ host }: Webhook) =>
  host ? <Text mono>{host}</Text> : <Badge tone="bad">Its URL cannot be decrypted</Badge>;

function Standing({ enabled, lastDelivery, pending, failed }: Webhook) {
  if (!enabled) return <Status>Disabled</Status>;
  return (
    <span className="row">
      {lastDelivery ? <DeliveryStatus {...lastDelivery} /> : <Status>Nothing sent</Status>}
      {pending > 0 && <Badge tone="warn">{number(pending)} pending</Badge>}
      {failed > 0 && <Badge tone="bad">{number(failed)} failed</Badge>}
    </span>
  );
}

const eventsOf = ({ events }: Webhook) => events.map((type) => EVENTS[type]).join(' · ');

function Actions({ webhook }: { webhook: Webhook }) {
  const [, navigate] = useLocation();
  const { id, name, team } = webhook;
  return (
    <div className="row push">
      <DialogButton label="Edit" title={`Edit ${name}`}>
        {(close) => <WebhookForm team={team} webhook={webhook} close={close} />}
      </DialogButton>
      <SecretButton
        label="Rotate secret"
        title="Rotate the signing secret"
        noun="signing secret"
        issue={() => api.post<WithSecret>(path`/webhooks/${id}/rotate-secret`)}
      >
        The old secret signs beside the new one for a day, so that the receiver can move over.
      </SecretButton>
      <ConfirmButton
        variant="danger"
        label="Delete"
        title={`Delete ${name}?`}
        action={() => api.delete(path`/webhooks/${id}`).then(() => navigate(listPath(team)))}
        success="Webhook deleted"
      >
        Its deliveries go with it, those that are still pending too.
      </ConfirmButton>
    </div>
  );
}

const WebhookDetail = ({ id, team, mayManage }: Scope & { id: string }) => (
  <Loaded query={useApi<Webhook>(path`/webhooks/${id}`)}>
    {(webhook) => (
      <>
        <div className="row">
          <LinkButton variant="ghost" icon={ArrowLeft} href={listPath(team)}>
            All
          </LinkButton>
          <h2>
            <Text>{webhook.name}</Text>
          </h2>
          {mayManage && <Actions webhook={webhook} />}
        </div>
        <Card>
          <Facts
            facts={{
              Host: <Host {...webhook} />,
              Format: FORMATS[webhook.format],
              Events: eventsOf(webhook),
              Status: <Standing {...webhook} />,
              'Entries delivered': webhook.auditEntriesDelivered,
            }}
          />
        </Card>
        <Deliveries id={id} mayManage={mayManage} />
      </>
    )}
  </Loaded>
);

function WebhookList({ team, mayManage }: Scope) {
  const columns: (Column<Webhook> | false)[] = [
    {
      header: 'Webhook',
      cell: (webhook) => (
        <>
          <TitleLink href={listPath(webhook.team) + path`/${webhook.id}`} name={webhook.name} />
          <div className="muted">
            <Host {...webhook} />
          </div>
        </>
      ),
    },
    !team && { header: 'Hears of', secondary: true, cell: (each) => each.team ?? 'Every team' },
    { header: 'Events', secondary: true, cell: eventsOf },
    { header: 'Status', cell: (webhook) => <Standing {...webhook} /> },
  ];
  const adding = mayManage && (
    <DialogButton icon={Plus} label="New webhook" title="New webhook">
      {(close) => <WebhookForm team={team} close={close} />}
    </DialogButton>
  );
  return (
    <Card
      flush
      title="Webhooks"
      description="They tell another system that something waits for a person, or send it the audit log."
      actions={adding}
    >
      <PagedTable
        label="Webhooks"
        pages={usePages<Webhook>('/webhooks', { team })}
        columns={columns}
        rowKey={({ id }) => id}
        empty={<Empty icon={WebhookIcon} title="No webhooks" />}
      />
    </Card>
  );
}

export const Webhooks = ({ id, ...scope }: Scope & { id?: string | undefined }) =>
  id === undefined ? <WebhookList {...scope} /> : <WebhookDetail id={id} {...scope} />;

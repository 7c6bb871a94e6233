import { differing } from '../../../domain/changes.js';
import { api, type Team } from '../api.js';
import { ConfirmButton } from '../ui/dialog.js';
import { RadioField, TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { Notice } from '../ui/notice.js';
import { ActionRow, Card } from '../ui/page.js';
import { POLICY_CHOICES } from './choices.js';

const CHOICES = [{ value: '' as const, label: 'As the platform' }, ...POLICY_CHOICES];

function General({ team }: { team: Team }) {
  const form = useForm({
    initial: { name: team.name, publishingPolicy: team.publishingPolicy ?? ('' as const) },
    submit(values, initial) {
      const { name, publishingPolicy: policy } = differing(initial, values);
      const body = { name, publishingPolicy: policy === '' ? null : policy };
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
      </Form>
    </Card>
  );
}

export const TeamSettings = ({ team }: { team: Team }) => (
  <div className="stack narrow">
    {!team.archived && <General key={`${team.name} ${team.publishingPolicy}`} team={team} />}
    <Card>
      {team.archived ? (
        <ActionRow key="restore" title="Restore this team" hint="Undoes the archiving.">
          <ConfirmButton
            label="Restore team"
            title={`Restore ${team.name}?`}
            action={() => api.post('/teams/{team}/restore', { team: team.slug })}
            success="Team restored"
          >
            Its gateways and its service accounts’ keys work again, and its published servers return
            to the catalog.
          </ConfirmButton>
        </ActionRow>
      ) : (
        <ActionRow title="Archive this team" hint="Nothing is deleted, and it can be restored.">
          <ConfirmButton
            variant="danger"
            label="Archive team"
            title={`Archive ${team.name}?`}
            action={() => api.post('/teams/{team}/archive', { team: team.slug })}
            success="Team archived"
          >
            Its gateways and its service accounts’ keys stop at once. Its servers leave the catalog,
            and so every other gateway that serves them.
          </ConfirmButton>
        </ActionRow>
      )}
    </Card>
  </div>
);

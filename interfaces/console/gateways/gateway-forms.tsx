import { navigate } from 'wouter/use-browser-location';
import { differing } from '../../../domain/changes.js';
import { mergeSelections } from '../../../domain/gateway/merging.js';
import { PORTABLE } from '../../../domain/gateway/portable.js';
import {
  api,
  path,
  rereadingOn,
  useMe,
  type GatewayDetail,
  type Grant,
  type Selection,
} from '../api.js';
import { ConfirmButton } from '../ui/dialog.js';
import { NameAndSlug, SelectField, SwitchField, TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { ActionRow, Card, PageHeader } from '../ui/page.js';
import { NotFound } from '../ui/states.js';
import { GrantsChange, GrantsField } from './grants.js';
import { ownerHint, ownersFor } from './owner.js';
import { requireNamed, selectionChange, SelectionField } from './selection-field.js';

export function NewGateway() {
  const me = useMe();
  const owners = ownersFor(me);
  const form = useForm({
    initial: {
      name: '',
      slug: '',
      description: '',
      team: owners[0]?.value ?? '',
      portable: true,
      servers: [] as Selection[],
      grants: [] as Grant[],
    },
    async submit({ team, grants, ...settings }) {
      requireNamed(settings.servers);
      return api.post('/gateways', { body: { ...settings, ...(team ? { team } : { grants }) } });
    },
    success: 'Gateway created',
    onDone: ({ slug }) => navigate(path`/gateways/${slug}`),
  });
  const { team, slug } = form.values;
  if (owners.length === 0) return <NotFound />;
  return (
    <>
      <PageHeader title="New gateway" crumbs={[{ href: '/gateways', label: 'Gateways' }]} />
      <div className="narrow">
        <Card>
          <Form
            form={form}
            byButtonOnly
            submitLabel="Create gateway"
            onCancel={() => navigate('/gateways')}
          >
            <NameAndSlug
              form={form}
              hint={`Its address ends in /mcp/${slug || 'slug'}, for good.`}
            />
            <TextField label="Description" optional rows={2} {...form.field('description')} />
            <SelectField
              label="Owner"
              options={owners}
              hint={ownerHint(team, me)}
              {...form.field('team')}
            />
            <SwitchField label="Portable" hint={PORTABLE} {...form.field('portable')} />
            <SelectionField team={team} refusal={form.error} {...form.field('servers')} />
            {!team && <GrantsField {...form.field('grants')} />}
          </Form>
        </Card>
      </div>
    </>
  );
}

const settingsOf = ({ name, description, portable, servers, grants = [] }: GatewayDetail) => ({
  name,
  description,
  portable,
  servers: servers as Selection[],
  grants,
});

export function GatewaySettings({ gateway }: { gateway: GatewayDetail }) {
  const { slug, granteeNames: names } = gateway;
  const form = useForm({
    initial: settingsOf(gateway),
    mergings: {
      servers: { merge: mergeSelections, describe: selectionChange },
      grants: { describe: (before, after) => <GrantsChange {...{ before, after, names }} /> },
    },
    async submit(values, initial) {
      requireNamed(values.servers);
      const body = { ...differing(initial, values), expectedRevision: gateway.revision };
      return rereadingOn('gateway_changed', api.patch('/gateways/{slug}', { slug, body }));
    },
    success: 'Gateway saved',
    onDone: () => navigate(path`/gateways/${slug}`),
  });
  return (
    <div className="stack narrow">
      <Card>
        <Form form={form} byButtonOnly submitLabel="Save" disabled={!form.isEdited}>
          <TextField label="Name" {...form.field('name')} />
          <TextField label="Description" optional rows={2} {...form.field('description')} />
          <SwitchField label="Portable" hint={PORTABLE} {...form.field('portable')} />
          <SelectionField
            team={gateway.team}
            serving={gateway.serving}
            refusal={form.error}
            {...form.field('servers')}
          />
          {!gateway.team && (
            <GrantsField names={names} idle={gateway.idleGrants} {...form.field('grants')} />
          )}
        </Form>
      </Card>
      <Card>
        <ActionRow title="Delete this gateway" hint="Its calls and its history stay in the log.">
          <ConfirmButton
            variant="danger"
            label="Delete gateway"
            title={`Delete ${gateway.name}?`}
            action={() => api.delete('/gateways/{slug}', { slug })}
            success="Gateway deleted"
            onDone={() => navigate('/gateways')}
          >
            Every client that uses its address loses it at once, and the slug is free again.
          </ConfirmButton>
        </ActionRow>
      </Card>
    </div>
  );
}

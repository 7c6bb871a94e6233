import { useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { differing } from '../../../domain/changes.js';
import {
  api,
  hasCode,
  path,
  rereadingOn,
  useMe,
  type GatewayDetail,
  type Grant,
  type Selection,
} from '../api.js';
import { Button } from '../ui/button.js';
import { ConfirmButton } from '../ui/dialog.js';
import { NameAndSlug, SelectField, TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { Notice } from '../ui/notice.js';
import { ActionRow, Card, PageHeader } from '../ui/page.js';
import { NotFound } from '../ui/states.js';
import { GrantsField } from './grants.js';
import { ownerHint, ownersFor } from './owner.js';
import { requireNamed, SelectionField } from './selection-field.js';

export function NewGateway() {
  const owners = ownersFor(useMe());
  const form = useForm({
    initial: {
      name: '',
      slug: '',
      description: '',
      team: owners[0]?.value ?? '',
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
          <Form form={form} submitLabel="Create gateway" onCancel={() => navigate('/gateways')}>
            <NameAndSlug
              form={form}
              hint={`Its address ends in /mcp/${slug || 'slug'}, for good.`}
            />
            <TextField label="Description" optional rows={2} {...form.field('description')} />
            <SelectField
              label="Owner"
              options={owners}
              hint={ownerHint(team)}
              {...form.field('team')}
            />
            <SelectionField team={team} refusal={form.error} {...form.field('servers')} />
            {!team && <GrantsField {...form.field('grants')} />}
          </Form>
        </Card>
      </div>
    </>
  );
}

const settingsOf = ({ name, description, servers, grants = [] }: GatewayDetail) => ({
  name,
  description,
  servers: servers as Selection[],
  grants,
});

const words = (fields: string[]) => new Intl.ListFormat('en').format(fields);

export function GatewaySettings({ gateway }: { gateway: GatewayDetail }) {
  const { slug } = gateway;
  // What the edit began from. `gateway` moves on when somebody else saves.
  const [base, setBase] = useState(gateway);
  const before = settingsOf(base);
  const form = useForm({
    initial: before,
    async submit(values) {
      requireNamed(values.servers);
      const body = { ...differing(before, values), expectedRevision: base.revision };
      return rereadingOn('gateway_changed', api.patch('/gateways/{slug}', { slug, body }));
    },
    success: 'Gateway saved',
    onDone: () => navigate(path`/gateways/${slug}`),
  });
  const mine = differing(before, form.values);
  const theirs = Object.keys(differing(before, settingsOf(gateway)));
  const both = theirs.filter((field) => field in mine);
  const overtaken = gateway.revision !== base.revision && !form.busy;
  function startFromTheirs(kept: typeof mine) {
    setBase(gateway);
    form.set({ ...settingsOf(gateway), ...kept });
  }
  const untouched = Object.keys(mine).length === 0;
  if (overtaken && untouched) startFromTheirs({});
  const general = hasCode(form.error, 'gateway_changed') ? [] : form.general;
  return (
    <div className="stack narrow">
      <Card>
        <Form form={{ ...form, general }} submitLabel="Save" disabled={overtaken || untouched}>
          <TextField label="Name" {...form.field('name')} />
          <TextField label="Description" optional rows={2} {...form.field('description')} />
          <SelectionField
            key={base.revision}
            team={gateway.team}
            serving={gateway.serving}
            refusal={form.error}
            {...form.field('servers')}
          />
          {!gateway.team && <GrantsField {...form.field('grants')} />}
          {overtaken && (
            <Notice
              tone="warn"
              title={`Somebody else has changed ${theirs.length > 0 ? `its ${words(theirs)}` : 'it'}`}
              actions={
                <>
                  <Button onClick={() => startFromTheirs({})}>Drop my edits</Button>
                  <Button onClick={() => startFromTheirs(mine)}>Keep my edits</Button>
                </>
              }
            >
              Yours are not saved.{' '}
              {both.length > 0
                ? `Keeping them replaces what they did to the ${words(both)}.`
                : 'Keeping them keeps theirs too.'}
            </Notice>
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

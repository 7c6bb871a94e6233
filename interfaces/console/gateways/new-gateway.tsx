import { useLocation } from 'wouter';
import { api, path, useMe, type Grant, type Selection } from '../api.js';
import { NameAndSlug, SelectField, TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { Card, PageHeader } from '../ui/page.js';
import { NotFound } from '../ui/states.js';
import { GrantsField } from './grants.js';
import { ownerHint, ownersFor } from './owner.js';
import { requireNamed, SelectionField } from './selection-field.js';

export function NewGateway() {
  const [, navigate] = useLocation();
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
              name={form.field('name')}
              slug={form.field('slug')}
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

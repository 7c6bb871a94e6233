import { differing } from '../../../domain/changes.js';
import type { settingsSchema } from '../../api/access/platform-routes.js';
import { api, path, type Answer } from '../api/client.js';
import { useApi, useItems } from '../api/queries.js';
import type { Team } from '../api/types.js';
import { POLICIES, POLICY_CHOICES } from '../teams/choices.js';
import { RadioField, SwitchField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { Card, Facts } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { LoadedTable, type Column } from '../ui/table.js';
import { TitleLink } from '../ui/title.js';

type Settings = Answer<typeof settingsSchema>;

function PolicyForm({ settings }: { settings: Settings }) {
  const form = useForm({
    initial: settings,
    submit: (values, initial) => api.patch('/settings', differing(initial, values)),
    success: 'Policies saved',
  });
  return (
    <Form form={form} submitLabel="Save">
      <RadioField label="Publishing" options={POLICY_CHOICES} {...form.field('publishingPolicy')} />
      <SwitchField
        label="Independent review"
        hint="Nobody approves a server of a team that they belong to. It rules out self-publish."
        {...form.field('independentReview')}
      />
    </Form>
  );
}

const PolicyFacts = ({ settings }: { settings: Settings }) => (
  <Facts
    facts={{
      Publishing: POLICIES[settings.publishingPolicy].label,
      'Independent review': settings.independentReview ? 'On' : 'Off',
    }}
  />
);

const COLUMNS: Column<Team>[] = [
  {
    header: 'Team',
    cell: ({ slug, name }) => <TitleLink href={path`/teams/${slug}`} name={name} />,
  },
  { header: 'Set to', cell: ({ publishingPolicy: set }) => set && POLICIES[set].label },
  { header: 'In effect', cell: (team) => POLICIES[team.effectivePublishingPolicy].label },
];

export function Policies({ mayManage }: { mayManage: boolean }) {
  const View = mayManage ? PolicyForm : PolicyFacts;
  return (
    <div className="stack narrow">
      <Card>
        <Loaded query={useApi<Settings>('/settings')}>
          {(found) => <View key={JSON.stringify(found)} settings={found} />}
        </Loaded>
      </Card>
      <Card flush title="Teams with a policy of their own" description="Set in a team’s settings.">
        <LoadedTable
          label="Teams with a policy of their own"
          query={useItems<Team>('/teams')}
          columns={COLUMNS}
          where={({ publishingPolicy }) => publishingPolicy !== null}
          rowKey={({ slug }) => slug}
          empty={<Empty title="Every team follows the platform" />}
        />
      </Card>
    </div>
  );
}

import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Link } from 'wouter';
import { withVerdicts, type Plan, type Step } from '../../../../domain/import/plan.js';
import { api, ApiError, path, type Body } from '../../api.js';
import { Badge } from '../../ui/badge.js';
import { ActionButton } from '../../ui/button.js';
import { SwitchField } from '../../ui/fields.js';
import { plural } from '../../ui/format.js';
import type { Tone } from '../../ui/notice.js';
import { toggled } from '../../ui/options.js';
import { Empty, Loaded } from '../../ui/states.js';
import { TableCard, type Column } from '../../ui/table.js';
import { Text, TextIn } from '../../ui/text.js';
import { useUnsaved } from '../../ui/unsaved.js';
import { refreshSummary } from '../notices.js';

interface Outcome {
  readonly label: string;
  readonly tone: Tone;
  readonly detail: string;
  readonly exists?: boolean;
}

function expected(step: Step): Outcome {
  switch (step.action) {
    case 'register': {
      const header = step.header ? `, with the header ${step.header}` : '';
      const detail = [step.url + header, ...step.notes].join('\n');
      return { label: 'To add', tone: 'info', detail };
    }
    case 'keep':
      return { label: 'Already here', tone: 'neutral', detail: step.url, exists: true };
    case 'skip':
      return { label: 'Skipped', tone: 'warn', detail: step.message };
  }
}

/** One server's refusal does not stop the others. Anything else, such as an outage, does. */
async function register(team: string, body: Body<'/teams/{team}/servers'>): Promise<Outcome> {
  try {
    const { refresh } = await api.post('/teams/{team}/servers', { team, body });
    const tone = refresh.ok ? 'good' : 'warn';
    return { label: 'Added', tone, detail: refreshSummary(refresh), exists: true };
  } catch (error) {
    if (!(error instanceof ApiError) || ![400, 409].includes(error.status)) throw error;
    return { label: 'Refused', tone: 'bad', detail: error.message };
  }
}

type Row = Outcome & { readonly step: Step };

const COLUMNS: Column<Row>[] = [
  {
    header: 'Entry',
    cell: ({ step, exists }) => (
      <>
        <Text>
          {step.project === undefined ? step.entry : `${step.entry} (in ${step.project})`}
        </Text>
        {step.action !== 'skip' && (
          <div className="mono muted">
            {exists ? <Link href={path`/servers/${step.slug}`}>{step.slug}</Link> : step.slug}
          </div>
        )}
      </>
    ),
  },
  {
    header: 'Outcome',
    cell: ({ label, tone, detail }) => (
      <>
        <Badge tone={tone}>{label}</Badge>{' '}
        <TextIn as="span" className="muted" lines text={detail} />
      </>
    ),
  },
];

function Steps({ plan, team }: { plan: Plan; team: string }) {
  const [outcomes, setOutcomes] = useState<ReadonlyMap<string, Outcome>>(new Map());
  const [leftOut, setLeftOut] = useState<readonly string[]>([]);
  const [sendIdentityToken, setSendIdentityToken] = useState(false);
  const wanted = [...plan.registrations.values()].filter(
    ({ slug }) => !outcomes.has(slug) && !leftOut.includes(slug),
  );
  useUnsaved(wanted.length > 0);
  async function addAll() {
    for (const registration of wanted) {
      const outcome = await register(team, { ...registration, sendIdentityToken });
      setOutcomes((held) => new Map(held).set(registration.slug, outcome));
    }
  }
  const rows = plan.steps.map((step) => ({
    step,
    ...((step.action !== 'skip' && outcomes.get(step.slug)) || expected(step)),
  }));
  const choosing: Column<Row> = {
    header: 'Add',
    unlabelled: true,
    shrink: true,
    cell: ({ step }) =>
      step.action === 'register' &&
      !outcomes.has(step.slug) && (
        <input
          type="checkbox"
          aria-label={`Add ${step.slug}`}
          checked={!leftOut.includes(step.slug)}
          onChange={() => setLeftOut(toggled(leftOut, step.slug))}
        />
      ),
  };
  return (
    <>
      <TableCard
        title="What it holds"
        label="Entries"
        columns={[choosing, ...COLUMNS]}
        rows={rows}
        empty={<Empty title="The file names no server" />}
      />
      {wanted.length > 0 && (
        <>
          <SwitchField
            label="Send identity token"
            hint="Off, since these may be run outside your company. Each server’s settings can change it."
            value={sendIdentityToken}
            onChange={setSendIdentityToken}
          />
          <div>
            <ActionButton variant="primary" action={addAll}>
              Add {plural(wanted.length, 'server')}
            </ActionButton>
          </div>
        </>
      )}
    </>
  );
}

export function PlanView({ plan, team }: { plan: Plan; team: string }) {
  const servers = Array.from(plan.registrations.values(), ({ slug, url }) => ({ slug, url }));
  const preview = useQuery({
    queryKey: ['import-preview', team, servers],
    queryFn: () => api.post('/teams/{team}/import-preview', { team, body: { servers } }),
  });
  return (
    <Loaded query={preview}>
      {({ standings }) => (
        <Steps
          key={JSON.stringify([team, servers])}
          plan={withVerdicts(plan, standings)}
          team={team}
        />
      )}
    </Loaded>
  );
}

import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Link } from 'wouter';
import { bridgeRemarks } from '../../../../domain/import/bridge-command.js';
import { remarksOn, withVerdicts, type Plan, type Step } from '../../../../domain/import/plan.js';
import { api, ApiError, path, useApi, type Body } from '../../api.js';
import { Badge } from '../../ui/badge.js';
import { ActionButton } from '../../ui/button.js';
import { CodeBlock } from '../../ui/code.js';
import { SwitchField } from '../../ui/fields.js';
import { plural } from '../../ui/format.js';
import type { Tone } from '../../ui/notice.js';
import { toggled } from '../../ui/options.js';
import { Empty, Loaded } from '../../ui/states.js';
import { TableCard, type Column } from '../../ui/table.js';
import { Text, TextIn } from '../../ui/text.js';
import { useUnsaved } from '../../ui/unsaved.js';
import { WayOut } from '../notices.js';
import { refreshSummary } from '../refresh-outcome.js';

interface Outcome {
  readonly label: string;
  readonly tone: Tone;
  readonly detail: string;
  readonly exists?: boolean;
  readonly isUnread?: boolean;
}

const TWIN = { label: 'Perhaps here already', tone: 'warn' } as const;

function expected(step: Step): Outcome {
  switch (step.action) {
    case 'register': {
      const detail = [step.url, ...remarksOn(step)].join('\n');
      return { detail, ...(step.twin ? TWIN : { label: 'To add', tone: 'info' }) };
    }
    case 'keep': {
      const detail = [step.url, ...remarksOn(step)].join('\n');
      return { label: 'Already here', tone: 'neutral', detail, exists: true };
    }
    case 'skip': {
      const serving = step.bridge
        ? ['The command below serves it over HTTP.', ...bridgeRemarks(step.bridge)]
        : [];
      return { label: 'Skipped', tone: 'warn', detail: [step.message, ...serving].join('\n') };
    }
  }
}

/** One server's refusal does not stop the others. Anything else, such as an outage, does. */
async function register(team: string, body: Body<'/teams/{team}/servers'>): Promise<Outcome> {
  try {
    const { refresh } = await api.post('/teams/{team}/servers', { team, body });
    const tone = refresh.ok ? 'good' : 'warn';
    return {
      label: 'Added',
      tone,
      detail: refreshSummary(refresh),
      exists: true,
      isUnread: !refresh.ok,
    };
  } catch (error) {
    if (!(error instanceof ApiError) || ![400, 409].includes(error.status)) throw error;
    return { label: 'Refused', tone: 'bad', detail: error.message };
  }
}

function NextStep({ slug }: { slug: string }) {
  const server = useApi('/servers/{slug}', { slug }).data;
  return (
    server && (
      <div>
        <WayOut server={server} />
      </div>
    )
  );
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
    cell: ({ step, label, tone, detail, isUnread }) => (
      <>
        <Badge tone={tone}>{label}</Badge>{' '}
        <TextIn as="span" className="muted" lines text={detail} />
        {step.action === 'skip' && step.bridge && (
          <CodeBlock text={step.bridge.command} label="bridge command" />
        )}
        {isUnread && step.action !== 'skip' && <NextStep slug={step.slug} />}
      </>
    ),
  },
];

function Steps({ plan, team }: { plan: Plan; team: string }) {
  const [outcomes, setOutcomes] = useState<ReadonlyMap<string, Outcome>>(new Map());
  const [flipped, setFlipped] = useState<readonly string[]>([]);
  // An entry is ticked at first, unless it may be a twin.
  const chosen = plan.steps.flatMap((step) =>
    step.action === 'register' && !!step.twin === flipped.includes(step.slug) ? step.slug : [],
  );
  const [sendIdentityToken, setSendIdentityToken] = useState(false);
  const wanted = [...plan.registrations.values()].filter(
    ({ slug }) => !outcomes.has(slug) && chosen.includes(slug),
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
          checked={chosen.includes(step.slug)}
          onChange={() => setFlipped(toggled(flipped, step.slug))}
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
  const servers = [...plan.addresses.values()];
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

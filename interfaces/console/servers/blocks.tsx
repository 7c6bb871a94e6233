import { Ban } from 'lucide-react';
import { blockedInWords } from '../../client/release-words.js';
import {
  api,
  may,
  mayOnPlatform,
  path,
  useApi,
  useItems,
  useMe,
  type Block,
  type BlockImpact,
  type Server,
} from '../api.js';
import { LinkButton } from '../ui/button.js';
import { keyOf, type CapabilityRef } from '../ui/capability.js';
import { ConfirmButton, DialogButton } from '../ui/dialog.js';
import { SelectField, TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { capabilityCount, capitalised, dateTime, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Empty, Loading } from '../ui/states.js';
import { actionsColumn, TableCard, type Column } from '../ui/table.js';
import { Text, Time } from '../ui/text.js';

const CALLERS_NAMED = 5;

function impactInWords({ listed, gateways, others = 0, calls, callers = [], twins }: BlockImpact) {
  const on = [
    ...gateways.map(({ name }) => name),
    ...(others > 0 ? [`${others} that you may not read`] : []),
  ];
  const who = callers.slice(0, CALLERS_NAMED).map(({ name, id }) => name ?? id);
  return [
    `It stops ${capabilityCount(listed)} on ${plural(gateways.length + others, 'gateway')}${on.length > 0 ? `: ${on.join(', ')}` : ''}.`,
    calls !== undefined &&
      `The last 7 days had ${plural(calls, 'call')}${who.length > 0 ? `, most by ${who.join(', ')}` : ''}.`,
    twins.length > 0 && `It does not reach these servers at the same URL: ${twins.join(', ')}.`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** A block must not wait for the read models, so a failure here stops nothing. */
export function BlockImpactNotice({
  slug,
  capability,
}: {
  slug: string;
  capability?: CapabilityRef | undefined;
}) {
  const { data, error } = useApi('/servers/{slug}/block-impact', {
    slug,
    kind: capability?.kind,
    name: capability?.name,
  });
  if (!data && !error) return <Loading />;
  return (
    <Notice
      tone="warn"
      title={<Text>{`Blocking ${blockedInWords({ capability })} cuts its calls under way`}</Text>}
    >
      <Text lines>
        {data ? impactInWords(data) : `What else it stops is not known: ${error?.message}`}
      </Text>
    </Notice>
  );
}

const WHOLE = { value: 'server', label: 'The whole server' };

function BlockForm({ server: { slug } }: { server: Server }) {
  const listed = (useItems('/servers/{slug}/capabilities', { slug }).data ?? []).map(
    ({ kind, name }) => ({ kind, name }),
  );
  const chosen = (key: string) => listed.find((each) => keyOf(each) === key);
  const form = useForm({
    initial: { capability: '', note: '' },
    submit: ({ capability, note }) =>
      api.post('/servers/{slug}/blocks', { slug, body: { capability: chosen(capability), note } }),
    success: (block) => `Blocked ${blockedInWords(block)}`,
  });
  const capability = chosen(form.values.capability);
  const isChosen = capability !== undefined || form.values.capability === WHOLE.value;
  const options = [
    { value: '', label: 'Choose…' },
    WHOLE,
    ...listed.map((each) => ({
      value: keyOf(each),
      label: capitalised(blockedInWords({ capability: each })),
    })),
  ];
  return (
    <Form form={form} submitLabel="Block" submitVariant="destructive" disabled={!isChosen}>
      <p>
        It stops at once on every gateway, its team’s own included, whatever is listed or approved.
      </p>
      <SelectField label="What to block" options={options} {...form.field('capability')} />
      {isChosen && <BlockImpactNotice slug={slug} capability={capability} />}
      <TextField label="Note" rows={3} {...form.field('note')} />
    </Form>
  );
}

export const BlockButton = ({ server }: { server: Server }) =>
  may(server, 'block_servers') && (
    <DialogButton
      variant="danger"
      icon={Ban}
      label="Block"
      title={`Block ${server.name}, or part of it`}
    >
      <BlockForm server={server} />
    </DialogButton>
  );

function Lift({ server, block }: { server: Server; block: Block }) {
  const isPlatformAdmin = mayOnPlatform(useMe(), 'manage_platform');
  if (block.byPlatform && !isPlatformAdmin)
    return <span className="muted">Only a platform admin lifts it</span>;
  return (
    may(server, 'block_servers') && (
      <ConfirmButton
        label="Lift"
        title={`Lift the block on ${blockedInWords(block)}?`}
        action={() =>
          api.delete('/servers/{slug}/blocks/{id}', { slug: server.slug, id: block.id })
        }
        success="Block lifted"
      >
        Gateways serve it again at once, as far as it is approved and no other block stops it.
      </ConfirmButton>
    )
  );
}

export function BlocksTab({ server }: { server: Server }) {
  const columns: Column<Block>[] = [
    { header: 'Blocked', cell: (block) => <Text>{capitalised(blockedInWords(block))}</Text> },
    { header: 'Note', cell: ({ note }) => <Text lines>{note}</Text> },
    {
      header: 'Set',
      secondary: true,
      cell: ({ byName, at, isInherited }) => (
        <>
          <Text>{byName ?? 'Somebody'}</Text>, <Time at={at} />
          {isInherited && <div className="muted small">On an earlier server of this URL</div>}
        </>
      ),
    },
    actionsColumn((block) => <Lift server={server} block={block} />),
  ];
  return (
    <TableCard
      label="Blocks"
      columns={columns}
      rows={server.blocks}
      empty={<Empty icon={Ban} title="Nothing is blocked" />}
    />
  );
}

export const BlocksNotice = ({ server: { slug, blocks } }: { server: Server }) =>
  blocks.length > 0 && (
    <Notice
      tone="bad"
      title="Blocked on every gateway"
      actions={<LinkButton href={path`/servers/${slug}/blocks`}>See the blocks</LinkButton>}
    >
      <Text lines>
        {blocks.map((block) => `${capitalised(blockedInWords(block))}: ${block.note}`).join('\n')}
      </Text>
    </Notice>
  );

/** What a list would hold but for blocks. */
export const BlockedHere = ({
  blocks,
}: {
  blocks: readonly (Pick<Block, 'capability' | 'at'> & { server: string })[];
}) =>
  blocks.length > 0 && (
    <Notice tone="warn" title="Blocked, and so not listed">
      <Text lines>
        {blocks
          .map((block) => `${block.server}: ${blockedInWords(block)}, since ${dateTime(block.at)}`)
          .join('\n')}
      </Text>
    </Notice>
  );

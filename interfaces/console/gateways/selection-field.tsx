import { X } from 'lucide-react';
import { useState } from 'react';
import { ApiError, useItems, type GatewayDetail, type Selection } from '../api.js';
import { Badge } from '../ui/badge.js';
import { Button, IconButton } from '../ui/button.js';
import { listChange } from '../ui/edits.js';
import { FieldError, FieldGroup } from '../ui/fields.js';
import { Segmented } from '../ui/filters.js';
import { fieldError, type Bound } from '../ui/form.js';
import { Notice } from '../ui/notice.js';
import { Picker } from '../ui/picker.js';
import { ErrorState } from '../ui/states.js';
import { OwnServerBadge } from './owner.js';
import { CapabilityPicker } from './capability-picker.js';

type Serving = GatewayDetail['serving'][number];

const MODES = { whole: 'Whole server', named: 'By name' };

const HINT =
  'A whole server includes whatever it adds later, once that may be served. Selecting by name does not.';

/** Refuses a selection that names nothing, in the words of this form. */
export function requireNamed(servers: readonly Selection[]) {
  const index = servers.findIndex(({ capabilities }) => capabilities?.length === 0);
  if (index < 0) return;
  throw fieldError(`servers.${index}`, 'Tick at least one capability, or select the whole server.');
}

const itemsOf = (servers: readonly Selection[]) =>
  servers.flatMap(
    ({ slug, capabilities }) =>
      capabilities?.map(({ name }) => `${name} of ${slug}`) ?? `all of ${slug}`,
  );

export const selectionChange = (before: Selection[], after: Selection[]) =>
  listChange(itemsOf(before), itemsOf(after)) || 'chosen anew';

interface RowProps {
  readonly selection: Selection;
  readonly served: Serving | undefined;
  readonly own: boolean;
  readonly error: string | undefined;
  /** A call without a replacement removes the selection. */
  readonly onChange: (...replacement: Selection[]) => void;
}

function SelectionRow({ selection, served, own, error, onChange }: RowProps) {
  const { slug, capabilities } = selection;
  const deleted = served?.unavailable?.reason === 'deleted';
  const successor = served?.successorId;
  const name = (named: Selection['capabilities']) =>
    onChange({ ...selection, capabilities: named });
  // The ticks outlast a look at "Whole server".
  const [ticked, setTicked] = useState<NonNullable<Selection['capabilities']>>([]);
  function choose(mode: keyof typeof MODES) {
    if (capabilities) setTicked(capabilities);
    name(mode === 'named' ? (capabilities ?? ticked) : undefined);
  }
  return (
    <div className="selection stack tight" role="group" aria-label={slug}>
      <div className="row">
        <strong className="mono">{slug}</strong>
        {own && !deleted && <OwnServerBadge />}
        {served?.unavailable && <Badge tone="warn">{served.unavailable.message}</Badge>}
        <div className="row push">
          {!deleted && (
            <Segmented
              label={`What to serve of ${slug}`}
              options={MODES}
              value={capabilities ? 'named' : 'whole'}
              onChange={choose}
            />
          )}
          <IconButton icon={X} label={`Remove ${slug}`} onClick={() => onChange()} />
        </div>
      </div>
      {successor && (
        <Notice
          tone="warn"
          actions={
            <Button compact onClick={() => onChange({ ...selection, serverId: successor })}>
              Use the new server
            </Button>
          }
        >
          Another server, perhaps another team’s, now has this slug. It is not served here.
        </Notice>
      )}
      {capabilities && !deleted && (
        <CapabilityPicker server={slug} own={own} value={capabilities} onChange={name} />
      )}
      <FieldError error={error} />
    </div>
  );
}

interface SelectionFieldProps extends Bound<Selection[]> {
  readonly team: string | undefined;
  readonly serving?: readonly Serving[];
  /** The form's error, which says which entry `error` is about. */
  readonly refusal: Error | null;
}

export function SelectionField(props: SelectionFieldProps) {
  const { value, onChange, error, team, serving, refusal } = props;
  const catalog = useItems('/catalog/servers');
  const teams = useItems('/servers', { team }, { enabled: !!team });
  const own = new Set(team ? teams.data?.map(({ slug }) => slug) : []);
  const offered = new Set([...own, ...(catalog.data ?? []).map(({ slug }) => slug)]);
  const open = [...offered].filter((slug) => !value.some((each) => each.slug === slug)).sort();
  const failed = [catalog, teams].find((query) => query.error);
  const faults = (refusal instanceof ApiError && refusal.problem.errors) || [];
  const blamed = faults.find(({ field }) => field.startsWith('servers'))?.field.split('.')[1];
  return (
    <FieldGroup label="Servers" hint={HINT} error={blamed === undefined ? error : undefined}>
      <div className="stack tight">
        {value.map((selection, index) => (
          <SelectionRow
            key={selection.serverId ?? selection.slug}
            selection={selection}
            served={serving?.find(({ serverId }) => serverId === selection.serverId)}
            own={own.has(selection.slug)}
            error={blamed === String(index) ? error : undefined}
            onChange={(...replacement) => onChange(value.toSpliced(index, 1, ...replacement))}
          />
        ))}
        {failed && <ErrorState query={failed} />}
        <Picker
          label="Add a server"
          placeholder={catalog.data && open.length === 0 ? 'No server to add' : 'Add a server…'}
          value=""
          onChange={(slug) => onChange([...value, { slug }])}
          options={open}
        />
      </div>
    </FieldGroup>
  );
}

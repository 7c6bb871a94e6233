import { SearchX } from 'lucide-react';
import { useDeferredValue, useState, type ReactNode } from 'react';
import { textsIn } from '../../../domain/review/texts.js';
import type { Capability } from '../api.js';
import { Badge } from '../ui/badge.js';
import { CapabilityName, descriptionOf, Hints, keyOf, KINDS } from '../ui/capability.js';
import { Filter, isFound, SearchBox, Segmented, useParams } from '../ui/filters.js';
import { Card } from '../ui/page.js';
import { Empty, useGradually } from '../ui/states.js';
import { TextIn } from '../ui/text.js';
import { CAPABILITY_STATUSES, CapabilityBadge, standingOf } from './badges.js';
import { CapabilityDialog } from './capability-dialog.js';

/** An excerpt has more characters than two lines hold, and far fewer than a description may. */
const EXCERPT = 400;
const ROWS_AT_ONCE = 50;

const excerptOf = (text: string) =>
  Array.from(text.slice(0, 2 * EXCERPT))
    .slice(0, EXCERPT)
    .join('');

const searched = new WeakMap<Capability, string>();

/** All that a model may read of a capability, which is what the search looks through. */
function wordsOf(capability: Capability) {
  const words = searched.get(capability) ?? textsIn(capability.definition).join('\n');
  searched.set(capability, words);
  return words;
}

function Row({ capability, onOpen }: { capability: Capability; onOpen: () => void }) {
  const { kind, name, invalid, definition } = capability;
  return (
    <li className="stack">
      <div className="row">
        <button type="button" aria-haspopup="dialog" onClick={onOpen}>
          <CapabilityName kind={kind} name={name} />
        </button>
        <Hints definition={definition} />
        <span className="row push">
          {invalid && <Badge tone="bad">Never served</Badge>}
          {capability.blocked && <Badge tone="bad">Blocked</Badge>}
          {capability.approvedForTeam && <Badge tone="good">Approved for its team</Badge>}
          <CapabilityBadge capability={capability} />
        </span>
      </div>
      <TextIn as="p" className="muted clamp" text={excerptOf(descriptionOf(definition))} />
    </li>
  );
}

interface CapabilityListProps {
  readonly slug: string;
  /** The revision that is shown, if it is not simply the present. */
  readonly at?: number;
  readonly capabilities: readonly Capability[];
  readonly empty: ReactNode;
}

/** A server's capabilities at one moment. The filters and the open one are in the address. */
export function CapabilityList({ slug, at, capabilities, empty }: CapabilityListProps) {
  const [{ q, kind, status, open }, { set, bind }] = useParams('q', 'kind', 'status', 'open');
  const [typed, setTyped] = useState(q);
  const sought = useDeferredValue(typed);
  const withStatus = capabilities.filter((each) =>
    status ? standingOf(each) === status : each.status !== 'gone',
  );
  const matching = withStatus.filter(
    (each) => [each.kind, ''].includes(kind) && (sought === '' || isFound(sought, wordsOf(each))),
  );
  const { shown, more } = useGradually(matching, ROWS_AT_ONCE);
  const kinds = Object.entries(KINDS)
    .map(([value, { many }]) => ({
      value,
      label: many,
      count: withStatus.filter((each) => each.kind === value).length,
    }))
    .filter(({ value, count }) => count > 0 || value === kind);
  const opened = capabilities.find((each) => keyOf(each) === open);
  function search(text: string) {
    setTyped(text);
    set({ q: text });
  }
  if (capabilities.length === 0) return <Card flush>{empty}</Card>;
  return (
    <>
      <div className="row">
        <SearchBox label="Search capabilities" value={typed} onChange={search} />
        {(kinds.length > 1 || kind !== '') && (
          <Segmented
            label="Kind"
            {...bind('kind')}
            options={[{ value: '', label: 'All', count: withStatus.length }, ...kinds]}
          />
        )}
        <Filter
          label="Status"
          all="All that is listed"
          {...bind('status')}
          options={CAPABILITY_STATUSES}
        />
      </div>
      <Card flush>
        {matching.length === 0 && <Empty icon={SearchX} title="No capability matches" />}
        <ul className="capabilities plain-list" aria-label="Capabilities">
          {shown.map((capability) => (
            <Row
              key={keyOf(capability)}
              capability={capability}
              onOpen={() => set({ open: keyOf(capability) })}
            />
          ))}
        </ul>
        {more}
      </Card>
      {opened && (
        <CapabilityDialog
          slug={slug}
          at={at}
          capability={opened}
          onClose={() => set({ open: '' })}
        />
      )}
    </>
  );
}

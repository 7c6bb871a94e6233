import { Equal } from 'lucide-react';
import { memo, useDeferredValue } from 'react';
import type { Difference, DiffPage, Edit } from '../api.js';
import { Badge } from '../ui/badge.js';
import { CapabilityName, keyOf } from '../ui/capability.js';
import { shortHash } from '../ui/code.js';
import { Empty, useGradually } from '../ui/states.js';
import { TextIn } from '../ui/text.js';
import { Edits, RiskBadge } from './edit-view.js';

const CARDS_AT_FIRST = 15;
/** A server lists no more capabilities than this, so only groups of edits can outnumber it. */
const CARDS_AT_ONCE = 2000;

/**
 * The items to draw as cards: all, so that the browser's find misses none. The first few and those
 * up to the index `reach` do not wait for the rest.
 */
export function useCards<Item>(items: readonly Item[], reach = 0) {
  const { shown, more } = useGradually(items, CARDS_AT_ONCE, reach);
  const drawn = Math.max(useDeferredValue(shown.length, CARDS_AT_FIRST), reach + 1);
  return { shown: shown.slice(0, drawn), more: drawn >= shown.length && more };
}

const CHANGES = { added: 'Added', changed: 'Changed', gone: 'Gone' };

const DifferenceCard = memo(({ difference }: { difference: Difference }) => {
  const { kind, name, change, risk, fromFingerprint: from, toFingerprint: to } = difference;
  return (
    <article className="card">
      <div className="row change-header">
        <RiskBadge risk={risk} />
        <h3>
          <CapabilityName kind={kind} name={name} />
        </h3>
        <Badge>{CHANGES[change]}</Badge>
        <code className="edit-path push">
          {[from, to].flatMap((hash) => (hash ? shortHash(hash) : [])).join(' → ')}
        </code>
      </div>
      <Edits edits={difference.edits} findings={difference.findings} />
    </article>
  );
});

export const SettingsEdits = ({ title, edits }: { title: string; edits: readonly Edit[] }) =>
  edits.length > 0 && (
    <article className="card">
      <div className="row change-header">
        <TextIn as="h3" text={title} />
      </div>
      <Edits edits={edits} />
    </article>
  );

/** All that differs between two moments of a server. */
export function Differences({ diff }: { diff: DiffPage }) {
  const { shown, more } = useCards(diff.items);
  if (diff.items.length + diff.settings.length === 0) {
    return <Empty card icon={Equal} title="No definition or setting differs" />;
  }
  return (
    <div className="stack changes">
      <SettingsEdits title="Settings" edits={diff.settings} />
      {shown.map((difference) => (
        <DifferenceCard key={keyOf(difference)} difference={difference} />
      ))}
      {more}
    </div>
  );
}

/** Counts the differences, as in "2 changed, 1 added". */
export const tally = ({ items }: DiffPage) =>
  Object.keys(CHANGES)
    .map((change) => [items.filter((item) => item.change === change).length, change] as const)
    .filter(([count]) => count > 0)
    .map((counted) => counted.join(' '))
    .join(', ');

import {
  Ban,
  Check,
  CircleAlert,
  Diff,
  EyeOff,
  Plus,
  RefreshCw,
  Send,
  Settings2,
  type LucideIcon,
} from 'lucide-react';
import { useEffect, useRef } from 'react';
import { Link } from 'wouter';
import type { TimelineEntry } from '../api.js';
import { actorOf } from '../ui/format.js';
import type { Tone } from '../ui/notice.js';
import { useGradually } from '../ui/states.js';
import { Text, Time } from '../ui/text.js';
import './history.css';

const ENTRIES_AT_ONCE = 50;

const LOOKS: Readonly<Record<string, readonly [LucideIcon, Tone]>> = {
  ServerRegistered: [Plus, 'info'],
  Refreshed: [Diff, 'warn'],
  CapabilitiesOutdated: [EyeOff, 'warn'],
  QuietRefreshes: [RefreshCw, 'neutral'],
  RefreshFailed: [CircleAlert, 'bad'],
  PublicationRequested: [Send, 'info'],
  ServerReturnedToReview: [Send, 'info'],
  ServerApproved: [Check, 'good'],
  CapabilitiesApproved: [Check, 'good'],
  RejectionsOverridden: [Check, 'warn'],
  EditsAccepted: [Check, 'neutral'],
  AcceptanceUndone: [Diff, 'neutral'],
  ServerRejected: [Ban, 'bad'],
  ChangeRejected: [Ban, 'bad'],
  ServerWithdrawn: [EyeOff, 'neutral'],
};

export const lookOf = ({ type }: TimelineEntry) => LOOKS[type] ?? ([Settings2, 'neutral'] as const);

type Happened = Pick<TimelineEntry, 'actor' | 'actorName' | 'at'>;

export const Byline = ({ happened }: { happened: Happened }) => (
  <>
    <Text>{actorOf(happened)}</Text> · <Time at={happened.at} />
  </>
);

interface TimelineProps {
  /** The entries, newest first. */
  readonly entries: readonly TimelineEntry[];
  readonly current?: TimelineEntry | undefined;
  readonly hrefOf: (entry: TimelineEntry) => string;
}

export function Timeline({ entries, current, hrefOf }: TimelineProps) {
  const { shown, more } = useGradually(
    entries,
    ENTRIES_AT_ONCE,
    current && entries.indexOf(current),
  );
  const frame = useRef<HTMLDivElement>(null);
  // Only the list scrolls. `scrollIntoView` would move the page from under the scrubber.
  useEffect(() => {
    const list = frame.current;
    const link = current && list?.querySelector<HTMLElement>('[aria-current]');
    if (!list || !link) return;
    const least = link.offsetTop + link.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(Math.max(list.scrollTop, least), link.offsetTop);
  }, [current]);
  return (
    <div className="timeline" ref={frame}>
      <ol className="plain-list" aria-label="Timeline">
        {shown.map((entry) => {
          const [Icon, tone] = lookOf(entry);
          return (
            <li key={entry.firstRevision}>
              <Link href={hrefOf(entry)} aria-current={entry === current ? 'step' : undefined}>
                <span className="emblem timeline-icon" data-tone={tone}>
                  <Icon />
                </span>
                <span className="timeline-text">
                  <Text>{entry.summary}</Text>
                  <span className="muted small">
                    <Byline happened={entry} />
                  </span>
                </span>
              </Link>
            </li>
          );
        })}
      </ol>
      {more}
    </div>
  );
}

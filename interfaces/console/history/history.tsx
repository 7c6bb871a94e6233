import { ChevronLeft, ChevronRight, Clock, Link2 } from 'lucide-react';
import { makeVisible } from '../../../domain/review/visible.js';
import { path, useItems, withQuery, type Server, type TimelineEntry } from '../api.js';
import { Button, IconButton } from '../ui/button.js';
import { copy } from '../ui/code.js';
import { Segmented, TimeFilter, useParams, useSettled } from '../ui/filters.js';
import { dateTime } from '../ui/format.js';
import { Card } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Text, TextIn } from '../ui/text.js';
import { AsItWas, Comparison, Step } from './moment.js';
import { Byline, lookOf, Timeline } from './timeline.js';

/** More marks would only blur, so a longer history gets a mark for every few steps. */
const MOST_MARKS = 240;

interface ScrubberProps {
  readonly label: string;
  /** The steps, oldest first. They are evenly spaced, so a busy minute gets enough room. */
  readonly steps: readonly TimelineEntry[];
  readonly index: number;
  /** The steps that are lit: from after the first index up to the second. */
  readonly lit: readonly [number, number];
  readonly onChange: (step: TimelineEntry) => void;
}

function Scrubber({ label, steps, index, lit, onChange }: ScrubberProps) {
  const last = steps.length - 1;
  const stride = Math.ceil(steps.length / MOST_MARKS);
  const step = steps[index];
  const go = (to: number) => steps[to] && onChange(steps[to]);
  const share = (at: number) => `${last > 0 ? (100 * Math.max(at, 0)) / last : 0}%`;
  return (
    <div className="scrubber">
      <span className="scrubber-label field-hint">{label}</span>
      <div className="scrubber-track">
        <div aria-hidden>
          <b style={{ left: share(lit[0]), right: `calc(100% - ${share(lit[1])})` }} />
          {steps.map(
            (each, at) =>
              at % stride === 0 && (
                <i key={at} data-tone={lookOf(each)[1]} style={{ left: share(at) }} />
              ),
          )}
        </div>
        <input
          type="range"
          aria-label={label}
          aria-valuetext={step && `${dateTime(step.at)}: ${makeVisible(step.summary)}`}
          max={last}
          value={Math.max(index, 0)}
          onChange={({ target }) => go(target.valueAsNumber)}
        />
      </div>
      <span className="nowrap">
        <IconButton
          icon={ChevronLeft}
          data-repeats
          label={`${label}: one step earlier`}
          onClick={() => go(index - 1)}
        />
        <IconButton
          icon={ChevronRight}
          data-repeats
          label={`${label}: one step later`}
          onClick={() => go(index + 1)}
        />
      </span>
    </div>
  );
}

const SCRUB_PAUSE_MS = 80;

const VIEWS = { '': 'As it was', step: 'This step', compare: 'Compare' };

const isRevision = (moment: string) => /^\d+$/.test(moment);

/** An unescaped "+" in an address arrives as a space. */
const msOf = (moment: string) =>
  /^\d{4}-\d\d-\d\dT/i.test(moment) ? Date.parse(moment.replace(' ', '+')) : NaN;

/** The step in which a revision or a time of the address falls: -1 before the first. */
function locate(steps: readonly TimelineEntry[], moment: string) {
  const index = steps.findLastIndex(({ firstRevision, firstAt }) =>
    isRevision(moment) ? firstRevision <= Number(moment) : Date.parse(firstAt) <= msOf(moment),
  );
  const end = steps[index]?.revision ?? -1;
  return { index, revision: isRevision(moment) ? Math.min(Number(moment), end) : end };
}

/** The end of the second that a time names, since what happened in it is shown with that time. */
const endOfSecond = (at: string) => new Date(Date.parse(at) + 999).toISOString();

function Replay({ server, entries }: { server: Server; entries: readonly TimelineEntry[] }) {
  const [params, { set, bind }] = useParams('at', 'from', 'view');
  const steps = entries.toReversed();
  const isComparing = params.view === 'compare';
  const at = locate(steps, params.at || String(entries[0]?.revision));
  const firstReading = steps.find(({ type }) => type === 'Refreshed')?.revision ?? 0;
  const from = locate(steps, params.from || String(Math.min(firstReading, at.revision)));
  const shown = {
    at: useSettled(at.revision, SCRUB_PAUSE_MS),
    from: useSettled(from.revision, SCRUB_PAUSE_MS),
  };
  const entry = steps[at.index];
  const shownEntry = steps[locate(steps, String(shown.at)).index];
  const hrefOf = ({ revision }: Pick<TimelineEntry, 'revision'>) =>
    withQuery(path`/servers/${server.slug}/history`, {
      ...Object.fromEntries(new URLSearchParams(location.search)),
      at: revision < 0 ? params.at : revision,
      from: isComparing && from.revision >= 0 ? from.revision : params.from,
    });
  const lit = isComparing
    ? ([Math.min(from.index, at.index), Math.max(from.index, at.index)] as const)
    : ([0, at.index] as const);

  function content() {
    if (
      [params.at, params.from].some((each) => each && !isRevision(each) && Number.isNaN(msOf(each)))
    ) {
      return (
        <Empty icon={Clock} title="This link names no moment">
          It needs a revision, or a time such as 2026-01-31T09:00:00Z.
        </Empty>
      );
    }
    if (isComparing) return <Comparison server={server} from={shown.from} to={shown.at} />;
    if (shown.at < 0 || !shownEntry)
      return <Empty icon={Clock} title="It was not registered yet" />;
    return params.view === 'step' ? (
      <Step server={server} entry={shownEntry} />
    ) : (
      <AsItWas server={server} at={shown.at} />
    );
  }

  return (
    <>
      <section className="card stack replay">
        <div className="row">
          <div className="row-text">
            <TextIn as="h2" text={entry?.summary ?? 'No step yet'} />
            {entry && (
              <p className="muted clamp">
                Revision {at.revision} · <Byline happened={entry} />
                {entry.why && (
                  <>
                    {' '}
                    · <Text>{entry.why}</Text>
                  </>
                )}
              </p>
            )}
          </div>
          <TimeFilter
            label="Go to"
            value={entry?.at ?? ''}
            onChange={(time) => time && set({ at: endOfSecond(time) })}
          />
          <Button icon={Link2} onClick={() => void copy(location.origin + hrefOf(at))}>
            Copy link
          </Button>
        </div>
        <div>
          {isComparing && (
            <Scrubber
              label="From"
              steps={steps}
              index={from.index}
              lit={lit}
              onChange={({ revision }) => set({ from: revision })}
            />
          )}
          <Scrubber
            label={isComparing ? 'To' : 'Moment'}
            steps={steps}
            index={at.index}
            lit={lit}
            onChange={({ revision }) => set({ at: revision })}
          />
        </div>
      </section>
      <div className="columns history">
        <div className="stack">
          <div className="row">
            <Segmented label="View" {...bind('view')} options={VIEWS} />
            {isComparing && (
              <span className="muted">
                From revision {from.revision} (
                {dateTime(steps[from.index]?.at ?? steps[0]?.at ?? '')}) to {at.revision}
              </span>
            )}
          </div>
          {content()}
        </div>
        <Card flush>
          <Timeline entries={entries} current={entry} hrefOf={hrefOf} />
        </Card>
      </div>
    </>
  );
}

export function HistoryTab({ server }: { server: Server }) {
  const timeline = useItems('/servers/{slug}/timeline', { slug: server.slug });
  return (
    <Loaded query={timeline}>{(entries) => <Replay server={server} entries={entries} />}</Loaded>
  );
}

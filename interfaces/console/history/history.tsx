import { ChevronLeft, ChevronRight, Clock, Link2 } from 'lucide-react';
import { useEffect } from 'react';
import { makeVisible } from '../../../domain/review/visible.js';
import { path, useApi, useItems, withQuery, type Server, type TimelineEntry } from '../api.js';
import { Button, IconButton } from '../ui/button.js';
import { copy } from '../ui/code.js';
import { Segmented, TimeFilter, useParams, useSettled } from '../ui/filters.js';
import { dateTime, zonedTime } from '../ui/format.js';
import { checked, revisionIn, timeIn } from '../ui/moments.js';
import { Notice } from '../ui/notice.js';
import { Card } from '../ui/page.js';
import { Empty, ErrorState, Loaded, Loading } from '../ui/states.js';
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

/** A moment of the address, with the step in which it falls. Both numbers are -1 before the first. */
interface Place {
  readonly revision: number;
  readonly index: number;
  /** The time that was asked for or, failing that, the revision's if the timeline has it. */
  readonly time: string | undefined;
}

const indexOf = (steps: readonly TimelineEntry[], revision: number) =>
  steps.findLastIndex(({ firstRevision }) => firstRevision <= revision);

function placeOf(steps: readonly TimelineEntry[], revision: number, time?: string): Place {
  const index = indexOf(steps, revision);
  const step = steps[index];
  return { revision, index, time: time ?? (step?.revision === revision ? step.at : undefined) };
}

/** The revision that a parameter names. The API finds a time's, as a step may span many. */
function useRevision({ slug }: Server, moment: string) {
  const time = timeIn(moment);
  const query = useApi(
    '/servers/{slug}/capabilities',
    { slug, at: time, limit: 1 },
    { enabled: time !== undefined, keepPrevious: true },
  );
  const revision = time ? query.data?.revision : revisionIn(moment);
  return {
    revision,
    time,
    query,
    isPending: time !== undefined && (query.isPending || query.isPlaceholderData),
  };
}

/** The revision to show. One that is scrubbed to waits until the scrubber rests. */
function useShown({ revision }: Place, askedTime: string | undefined) {
  const settled = useSettled(revision, SCRUB_PAUSE_MS);
  return askedTime ? revision : settled;
}

const inWords = ({ revision, time }: Place) =>
  (revision < 0 ? 'before its registration' : `revision ${revision}`) +
  (time ? ` (${zonedTime(time)})` : '');

/** The end of the second that a time names, since what happened in it is shown with that time. */
const endOfSecond = (at: string) => new Date(Date.parse(at) + 999).toISOString();

interface ReplayProps {
  readonly server: Server;
  /** The timeline, newest first. */
  readonly entries: readonly TimelineEntry[];
  readonly latest: number;
  /** Is called when a time turns out to lie after all of `entries`. */
  readonly onBehind: () => unknown;
}

function Replay({ server, entries, latest, onBehind }: ReplayProps) {
  const [params, { set, bind }] = useParams('at', 'from', 'view');
  const steps = entries.toReversed();
  const isComparing = params.view === 'compare';
  const asked = { at: useRevision(server, params.at), from: useRevision(server, params.from) };
  const at = placeOf(steps, asked.at.revision ?? latest, asked.at.time);
  const firstReading = steps.find(({ type }) => type === 'Refreshed')?.revision ?? 0;
  const from = placeOf(
    steps,
    asked.from.revision ?? Math.min(firstReading, at.revision),
    asked.from.time,
  );
  const furthest = Math.max(at.revision, from.revision);
  useEffect(() => {
    if (furthest > latest) onBehind();
  }, [furthest, latest, onBehind]);
  const shown = { at: useShown(at, asked.at.time), from: useShown(from, asked.from.time) };
  const entry = steps[at.index];
  const shownEntry = steps[indexOf(steps, shown.at)];
  const hrefOf = ({ revision }: Pick<TimelineEntry, 'revision'>) =>
    withQuery(path`/servers/${server.slug}/history`, {
      ...Object.fromEntries(new URLSearchParams(location.search)),
      at: revision < 0 ? params.at : revision,
      from: isComparing && from.revision >= 0 ? from.revision : params.from,
    });
  const lit = isComparing
    ? ([Math.min(from.index, at.index), Math.max(from.index, at.index)] as const)
    : ([0, at.index] as const);

  const timeField = (label: string, name: 'at' | 'from', { time = '' }: Place) => (
    <TimeFilter
      label={label}
      value={time}
      onChange={(typed) => typed && set({ [name]: endOfSecond(typed) })}
    />
  );

  function content() {
    const failed = Object.values(asked).find(
      ({ time, query }) => time && query.error && !query.data,
    );
    if (failed) return <ErrorState query={failed.query} />;
    if (asked.at.isPending || asked.from.isPending) return <Loading />;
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
                <Byline happened={entry} />
                {entry.why && (
                  <>
                    {' '}
                    · <Text>{entry.why}</Text>
                  </>
                )}
              </p>
            )}
          </div>
          {isComparing && timeField('From time', 'from', from)}
          {timeField(isComparing ? 'To time' : 'Go to', 'at', at)}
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
            <span className="muted">
              {isComparing ? `From ${inWords(from)} to ${inWords(at)}` : `At ${inWords(at)}`}
            </span>
          </div>
          {asked.at.time && Date.parse(asked.at.time) > Date.now() + 1000 && (
            <Notice tone="neutral">
              That time is still to come. This is the latest that is known.
            </Notice>
          )}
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
  const latest = timeline.data?.[0]?.revision ?? 0;
  return (
    <Loaded query={timeline}>
      {(entries) =>
        checked(<Replay {...{ server, entries, latest }} onBehind={timeline.refetch} />, latest)
      }
    </Loaded>
  );
}

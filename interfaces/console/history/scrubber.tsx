import { ChevronLeft, ChevronRight } from 'lucide-react';
import { makeVisible } from '../../../domain/review/visible.js';
import type { TimelineEntry } from '../api.js';
import { IconButton } from '../ui/button.js';
import { dateTime } from '../ui/format.js';
import { lookOf } from './timeline.js';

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

export function Scrubber({ label, steps, index, lit, onChange }: ScrubberProps) {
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
          label={`${label}: one step earlier`}
          onClick={() => go(index - 1)}
        />
        <IconButton
          icon={ChevronRight}
          label={`${label}: one step later`}
          onClick={() => go(index + 1)}
        />
      </span>
    </div>
  );
}

import { useState } from 'react';
import { Status } from './badge.js';
import { number } from './format.js';
import type { Tone } from './notice.js';
import './chart.css';

interface Bar {
  readonly label: string;
  /** One value for each series, stacked from the first. */
  readonly values: readonly number[];
  /** The note is shown in place of the bar's values when the bar is pointed at. */
  readonly note?: string;
  /** A flagged bar is tinted over the whole height, so that it is seen however short it is. */
  readonly flagged?: boolean;
}

interface ChartProps {
  /** Says what the chart shows, to those who cannot see it. */
  readonly label: string;
  readonly series: readonly { readonly name: string; readonly tone: Tone }[];
  readonly bars: readonly Bar[];
  readonly format?: (value: number) => string;
}

const total = ({ values }: Bar) => values.reduce((sum, value) => sum + value, 0);

/** The least round number from `value` up whose half is whole too. */
function ceiling(value: number) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return ([2, 4, 6, 8].find((step) => step * unit >= value) ?? 10) * unit;
}

export function BarChart({ label, series, bars, format = number }: ChartProps) {
  const [pointed, setPointed] = useState<Bar>();
  const top = ceiling(Math.max(0, ...bars.map(total)));
  const valuesOf = ({ values }: Bar) =>
    series.map(({ name }, index) => `${name} ${format(values[index] ?? 0)}`).join(' · ');
  return (
    <figure className="chart">
      <figcaption className="row small">
        {series.map(({ name, tone }) => (
          <Status key={name} tone={tone}>
            {name}
          </Status>
        ))}
        <span className="push muted truncate">
          {pointed && `${pointed.label} · ${pointed.note ?? valuesOf(pointed)}`}
        </span>
      </figcaption>
      <div className="chart-scale" aria-hidden>
        {[top, top / 2, 0].map((value) => (
          <span key={value}>{format(value)}</span>
        ))}
      </div>
      <div
        className="chart-plot"
        role="img"
        aria-label={label}
        onPointerLeave={() => setPointed(undefined)}
      >
        {bars.map((bar, index) => (
          <div key={index} data-flagged={bar.flagged} onPointerEnter={() => setPointed(bar)}>
            {series.map(({ name, tone }, at) => {
              const value = bar.values[at] ?? 0;
              const height = `${(100 * value) / top}%`;
              return value > 0 && <i key={name} data-tone={tone} style={{ height }} />;
            })}
          </div>
        ))}
      </div>
      <div className="chart-span" aria-hidden>
        <span>{bars[0]?.label}</span>
        <span>{bars.length > 1 && bars.at(-1)?.label}</span>
      </div>
    </figure>
  );
}

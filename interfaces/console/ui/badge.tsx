import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { number } from './format.js';
import type { Tone } from './notice.js';

interface Toned {
  readonly tone?: Tone;
  readonly icon?: LucideIcon;
  readonly title?: string;
  readonly children: ReactNode;
}

/** The label and the tone of each of some states. */
export type Looks<State extends string> = Record<State, { label: string; tone: Tone }>;

export const Badge = ({ tone = 'neutral', icon: Icon, title, children }: Toned) => (
  <span className="badge" data-tone={tone} title={title}>
    {Icon && <Icon />}
    {children}
  </span>
);

/** A coloured dot before plain text: quieter than a badge, for a column that is mostly fine. */
export const Status = ({ tone = 'neutral', title, children }: Omit<Toned, 'icon'>) => (
  <span className="status" data-tone={tone} title={title}>
    <span>{children}</span>
  </span>
);

export const Count = ({ value, tone = 'neutral' }: { value: number; tone?: Tone }) => (
  <span className="count" data-tone={tone}>
    {number(value)}
  </span>
);

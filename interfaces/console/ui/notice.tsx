import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

export const TONE_ICONS = {
  neutral: Info,
  info: Info,
  good: CircleCheck,
  warn: TriangleAlert,
  bad: CircleAlert,
};

/** The colours of each tone are in styles/tokens.css. */
export type Tone = keyof typeof TONE_ICONS;

interface NoticeProps {
  readonly tone?: Tone;
  readonly title?: ReactNode;
  readonly actions?: ReactNode;
  readonly children?: ReactNode;
}

export function Notice({ tone = 'info', title, actions, children }: NoticeProps) {
  const Icon = TONE_ICONS[tone];
  return (
    <div className="row notice" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon />
      <div className="row-text">
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

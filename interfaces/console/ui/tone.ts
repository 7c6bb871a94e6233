import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';

export const TONE_ICONS = {
  neutral: Info,
  info: Info,
  good: CircleCheck,
  warn: TriangleAlert,
  bad: CircleAlert,
};

/** The colours of each are in styles/tokens.css. */
export type Tone = keyof typeof TONE_ICONS;

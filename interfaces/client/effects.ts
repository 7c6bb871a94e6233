import type { Effect } from './types.js';

/** In the order in which they are shown. */
export const OUTCOME_HEADINGS: Record<Effect['outcome'], string> = {
  warning: 'Take care',
  stops: 'What stops',
  continues: 'What goes on',
};

export const itemLabel = ({ name, team }: Effect['items'][number]) =>
  team === undefined ? name : `${name} (team ${team})`;

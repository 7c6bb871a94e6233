import { dateTime, fromNow } from './format.js';

/** How long ago or, with `exact`, the date and time. The other is its tooltip. */
export const Time = ({ at, exact }: { at: string; exact?: boolean }) => (
  <time className="nowrap" dateTime={at} title={exact ? at : dateTime(at)}>
    {exact ? dateTime(at) : fromNow(at)}
  </time>
);

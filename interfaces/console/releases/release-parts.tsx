import { path, withQuery, type Release } from '../api.js';
import { Badge, type Looks } from '../ui/badge.js';

const STATUSES: Looks<Release['status']> = {
  pending: { label: 'In review', tone: 'info' },
  approved: { label: 'Approved', tone: 'good' },
  rolling_out: { label: 'Rolling out', tone: 'good' },
  finished: { label: 'Finished', tone: 'neutral' },
  rejected: { label: 'Rejected', tone: 'bad' },
  withdrawn: { label: 'Withdrawn', tone: 'neutral' },
  superseded: { label: 'Replaced', tone: 'neutral' },
  expired: { label: 'Expired', tone: 'neutral' },
};

export const ReleaseBadge = ({ status }: Pick<Release, 'status'>) => (
  <Badge tone={STATUSES[status].tone}>{STATUSES[status].label}</Badge>
);

export const releasePage = (slug: string, release: string) =>
  withQuery(path`/review/${slug}`, { release });

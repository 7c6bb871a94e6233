import type { Capability, Server } from '../api.js';
import { Badge, Status, type Looks } from '../ui/badge.js';
import { duration } from '../ui/format.js';
import { TroubleStatus } from './trouble.js';

export const SERVER_STATUSES: Looks<Server['status']> = {
  private: { label: 'Private', tone: 'neutral' },
  pending: { label: 'In review', tone: 'info' },
  published: { label: 'Published', tone: 'good' },
  rejected: { label: 'Rejected', tone: 'bad' },
};

type Standing = Pick<Capability, 'status' | 'rejection'>;

export const standingOf = ({ status, rejection }: Standing) =>
  rejection && status !== 'gone' ? 'rejected' : status;

export const CAPABILITY_STATUSES: Looks<ReturnType<typeof standingOf>> = {
  approved: { label: 'Approved', tone: 'good' },
  changed: { label: 'Changed', tone: 'warn' },
  new: { label: 'New', tone: 'info' },
  rejected: { label: 'Rejected', tone: 'bad' },
  gone: { label: 'Gone', tone: 'neutral' },
};

export const ServerBadge = ({ status }: Pick<Server, 'status'>) => (
  <Badge tone={SERVER_STATUSES[status].tone}>{SERVER_STATUSES[status].label}</Badge>
);

export function CapabilityBadge({ capability }: { capability: Standing }) {
  const { tone, label } = CAPABILITY_STATUSES[standingOf(capability)];
  return <Badge tone={tone}>{label}</Badge>;
}

export function Health({ server }: { server: Server }) {
  const { enabled, trouble, health, checkOverdueSince } = server;
  if (trouble) return <TroubleStatus trouble={trouble} />;
  if (!enabled) return <Status>Disabled</Status>;
  if (checkOverdueSince) return <Status tone="warn">Check overdue</Status>;
  if (health === undefined) return <Status>Not checked</Status>;
  return (
    <Status tone="good">
      Healthy <span className="muted small nowrap">{duration(health.latencyMs)}</span>
    </Status>
  );
}

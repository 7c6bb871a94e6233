// A release is what a server will list, submitted before it is deployed.
import { DAY_MS } from '../time.js';
import { decided, type Decided } from '../server/capability-state.js';
import type { Mark, RefreshReport, ServerEvent } from '../server/events.js';

const RELEASE_DAYS = { toBeSeen: 30, rollback: 7 } as const;

export const RELEASE_STATUSES = [
  'pending',
  'approved',
  'rolling_out',
  'finished',
  'rejected',
  'withdrawn',
  'superseded',
  'expired',
] as const;
export type ReleaseStatus = (typeof RELEASE_STATUSES)[number];

export interface Release extends Pick<RefreshReport, 'skips' | 'warnings'> {
  readonly id: string;
  readonly label: string;
  readonly url?: string | undefined;
  readonly digest: string;
  readonly definitions: readonly Mark[];
  readonly status: ReleaseStatus;
  readonly submitted: Decided;
  /** `definitions` are those that this approved for the first time. */
  readonly approval?:
    (Decided & Pick<ApprovedData, 'definitions' | 'leftOut' | 'policy'>) | undefined;
  readonly rejection?: (Decided & { readonly note: string }) | undefined;
  readonly seenAt?: string | undefined;
  /** What may come back while the window is open. It outlasts a rejection or a withdrawal. */
  readonly rollback?: { readonly definitions: readonly Mark[]; readonly url: string } | undefined;
}

type ApprovedData = Extract<ServerEvent, { type: 'ReleaseApproved' }>['data'];
export type ReleaseEvent = Extract<ServerEvent, { type: `Release${string}` }>;

export const isReleaseEvent = (event: ServerEvent): event is ReleaseEvent =>
  event.type.startsWith('Release');

export const markKey = ({ kind, fingerprint }: Mark) => `${kind}:${fingerprint}`;

export const isOpen = ({ status }: Pick<Release, 'status'>) =>
  status === 'pending' || status === 'approved' || status === 'rolling_out';

/** The state of a release after an event of its own, or the rejection of its server. */
export function evolveRelease(
  release: Release | undefined,
  event: ServerEvent,
): Release | undefined {
  if (event.type === 'ReleaseSubmitted') {
    const { waiting: _, ...submitted } = event.data;
    return { ...submitted, status: 'pending', submitted: decided(event) };
  }
  if (release === undefined) return undefined;
  switch (event.type) {
    case 'ReleaseApproved': {
      const { definitions, leftOut, policy } = event.data;
      const approval = { ...decided(event), definitions, leftOut, policy };
      const status = release.rollback ? 'rolling_out' : 'approved';
      return { ...release, status, approval, rejection: undefined };
    }
    case 'ReleaseRejected':
      return {
        ...release,
        status: 'rejected',
        rejection: { ...decided(event), note: event.data.note },
      };
    case 'ReleaseSeen': {
      const rollback = { definitions: event.data.earlier, url: event.data.earlierUrl };
      return { ...release, status: 'rolling_out', seenAt: decided(event).at, rollback };
    }
    case 'ReleaseEnded': {
      const { outcome } = event.data;
      const rollback = outcome === 'finished' ? undefined : release.rollback;
      return { ...release, status: isOpen(release) ? outcome : release.status, rollback };
    }
    case 'ServerRejected':
      if (!isOpen(release) && !release.rollback) return release;
      return {
        ...release,
        status: isOpen(release) ? 'withdrawn' : release.status,
        rollback: undefined,
      };
    default:
      return release;
  }
}

const daysAfter = (time: string, days: number) => Date.parse(time) + days * DAY_MS;

/** When its rollback window closes or, before it has one, when it expires. */
export function deadlineOf(release: Release): number | undefined {
  const { rollback, seenAt = '', approval, submitted } = release;
  if (rollback) return daysAfter(seenAt, RELEASE_DAYS.rollback);
  return isOpen(release) ? daysAfter((approval ?? submitted).at, RELEASE_DAYS.toBeSeen) : undefined;
}

/** The event that a passed deadline calls for. */
export function lapseOf(release: Release, now: number): ReleaseEvent | undefined {
  if (now < (deadlineOf(release) ?? Infinity)) return undefined;
  const { id, label, rollback } = release;
  return { type: 'ReleaseEnded', data: { id, label, outcome: rollback ? 'finished' : 'expired' } };
}

/** A deadline holds from its moment on, whether or not its event has been written yet. */
export function releaseAt(release: Release, now: number): Release {
  const lapse = lapseOf(release, now);
  return (lapse && evolveRelease(release, lapse)) ?? release;
}

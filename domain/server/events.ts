import type { CapabilityRef, Listed, Skipped } from '../capability/capability.js';
import type { EventOf } from '../events.js';
import type { CheckTrigger } from '../health/check.js';
import type { Failure } from '../health/failure.js';
import type { Reader } from '../oauth/settings.js';
import type { ServerSettings } from './settings.js';

/** A capability exactly as a reviewer saw it. */
export interface Reviewed extends CapabilityRef {
  readonly fingerprint: string;
}

/** What a refresh found, counted against the reading before it. */
export interface RefreshCounts {
  readonly listed: number;
  readonly added: number;
  readonly changed: number;
  readonly gone: number;
  readonly skipped: number;
}

export interface RefreshReport extends RefreshCounts {
  readonly skips: readonly Skipped[];
  readonly warnings: readonly string[];
  /** The person with whose connection an OAuth server was read. */
  readonly readAs?: string | undefined;
  /** Set when the reading before was made as somebody else, who may be shown other capabilities. */
  readonly readerChanged?: true | undefined;
}

export type ReviewReason =
  | 'url_changed'
  | 'oauth_added'
  | 'authorization_server_changed'
  | 'scopes_widened'
  | 'provider_required';

export type ServerEvent = EventOf<{
  ServerRegistered: { serverId: string; slug: string; team: string; settings: ServerSettings };
  /** Holds only the settings that differ. */
  SettingsChanged: Partial<ServerSettings>;
  ServerDeleted: Record<string, never>;
  ReaderChanged: Reader;
  /** People's connections end, the reader's among them. */
  EveryoneSignedOut: Record<string, never>;

  CapabilityAdded: Listed;
  CapabilityChanged: Listed;
  CapabilityGone: CapabilityRef;
  RefreshCompleted: RefreshReport & { trigger: CheckTrigger; startedAt: string };
  RefreshFailed: { trigger: CheckTrigger; error: Failure };

  PublicationRequested: Record<string, never>;
  /** Approves all that is listed, which `fingerprints` spells out. */
  ServerApproved: { digest: string; fingerprints: readonly string[] };
  ServerRejected: { note: string };
  ServerWithdrawn: Record<string, never>;
  ServerReturnedToReview: { reason: ReviewReason };
  CapabilitiesApproved: { capabilities: readonly Reviewed[] };
  ChangeRejected: Reviewed & { note: string };
}>;

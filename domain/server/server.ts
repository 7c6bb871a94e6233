import { capabilityKey, type CapabilityRef } from '../capability/capability.js';
import { previous, same } from '../changes.js';
import { unknownEvent, type Aggregate, type AuditNote } from '../events.js';
import type { Reader } from '../oauth/settings.js';
import { notFound } from '../refusal.js';
import { evolveRelease, isOpen, isReleaseEvent, type Release } from '../release/release.js';
import { readingTerms } from './allowances.js';
import type { Block } from './blocks.js';
import {
  capabilitiesTouched,
  decided,
  evolveCapability,
  meaningOf,
  rejectionOf,
  type Capability,
  type Meaning,
} from './capability-state.js';
import { SERVER_EVENTS, type ReviewReason, type ServerEvent } from './events.js';
import { SERVER_DEFAULTS, type ServerAuth, type ServerSettings } from './settings.js';

export const SERVER_STATUSES = ['private', 'pending', 'published', 'rejected'] as const;
export type ServerStatus = (typeof SERVER_STATUSES)[number];

/** One registration. A slug can be registered again after a deletion, under a new `id`. */
export interface ServerRef {
  readonly id: string;
  readonly slug: string;
}

export interface Server extends ServerRef, ServerSettings {
  readonly team: string;
  readonly registered?: { readonly at: string; readonly by: string } | undefined;
  readonly status: ServerStatus;
  /** Counts changes of URL, so that checks of an earlier URL can be told apart. */
  readonly endpoint: number;
  /** Counts completed refreshes. */
  readonly readings: number;
  /** When the latest recorded reading of the present URL began. */
  readonly readAt?: string | undefined;
  /** The settings that are off, and of whose use that reading saw signs. */
  readonly signs?: readonly string[] | undefined;
  /** Set from a change of credentials, or of the terms of reading, until the server has been read. */
  readonly credentialsUntried?: true | undefined;
  /** The person as whom an OAuth server is to be read, and the one as whom it last was. */
  readonly reader?: Reader | undefined;
  readonly readAs?: string | undefined;
  readonly rejectionNote?: string | undefined;
  /** The note of a rejection that no approval has followed, once the team has moved on from it. */
  readonly earlierRejection?: string | undefined;
  readonly reviewReason?: ReviewReason | undefined;
  /** The releases that wait for a reviewer. */
  readonly waitingReleases?: readonly Pick<Release, 'id' | 'label'>[] | undefined;
  readonly blocks?: readonly Block[] | undefined;
}

export interface Listing {
  readonly server: Server;
  /** What is listed, by `capabilityKey`. */
  readonly capabilities: ReadonlyMap<string, Capability>;
}

export interface Registered extends Listing {
  /** Decisions need a capability that is gone only if it was rejected, since it may return. */
  readonly rejectedAndGone: ReadonlyMap<string, Capability>;
  /** The releases that are open, may be rolled back, or are among the latest rejected, by id. */
  readonly releases: ReadonlyMap<string, Release>;
}

export interface ServerState extends Omit<Registered, 'server'> {
  readonly server: Server | undefined;
}

const MAX_REJECTED_RELEASES = 50;

export const knownAs = ({ capabilities, rejectedAndGone }: Registered, ref: CapabilityRef) =>
  capabilities.get(capabilityKey(ref)) ?? rejectedAndGone.get(capabilityKey(ref));

function without<Item extends { id: string }>(items: readonly Item[] | undefined, id: string) {
  const others = items?.filter((item) => item.id !== id);
  return others?.length ? others : undefined;
}

const withStatus = (server: Server, status: ServerStatus): Server => ({
  ...server,
  status,
  rejectionNote: undefined,
  earlierRejection:
    status === 'private' || status === 'pending'
      ? (server.rejectionNote ?? server.earlierRejection)
      : undefined,
  reviewReason: undefined,
});

const credentialsIn = (auth: ServerAuth) => (auth.mode === 'oauth' ? auth.client : auth);

/** Whether `changes` may change what is listed. New scopes do not: the reader's token stays. */
export const readsOtherwise = (server: Server, changes: Partial<ServerSettings>) =>
  readingTerms(changes).length > 0 ||
  (server.apps && changes.maxMessageBytes !== undefined) ||
  (changes.auth !== undefined && !same(credentialsIn(changes.auth), credentialsIn(server.auth)));

export function evolveServer(server: Server | undefined, event: ServerEvent): Server | undefined {
  if (event.type === 'ServerRegistered') {
    const { serverId: id, slug, team } = event.data;
    const settings = { ...SERVER_DEFAULTS, ...event.data.settings };
    const registered = event.metadata && { at: event.metadata.at, by: event.metadata.actor };
    return { ...settings, id, slug, team, registered, status: 'private', endpoint: 0, readings: 0 };
  }
  if (server === undefined) return undefined;
  switch (event.type) {
    case 'SettingsChanged': {
      const moved = event.data.url !== undefined && {
        endpoint: server.endpoint + 1,
        readAt: undefined,
      };
      const untried = readsOtherwise(server, event.data) && {
        credentialsUntried: true as const,
      };
      return { ...server, ...event.data, ...moved, ...untried };
    }
    case 'ServerDeleted':
      return undefined;
    case 'ReaderChanged':
      return { ...server, reader: event.data };
    case 'EveryoneSignedOut':
      return { ...server, reader: undefined };
    case 'RefreshCompleted': {
      const { startedAt: readAt, readAs, signs } = event.data;
      const readings = server.readings + 1;
      return { ...server, readings, readAt, readAs, signs, credentialsUntried: undefined };
    }
    case 'PublicationRequested':
      return withStatus(server, 'pending');
    case 'ServerReturnedToReview':
      return { ...withStatus(server, 'pending'), reviewReason: event.data.reason };
    case 'ServerApproved':
      return withStatus(server, 'published');
    case 'ServerRejected':
      return {
        ...withStatus(server, 'rejected'),
        rejectionNote: event.data.note,
        waitingReleases: undefined,
      };
    case 'ServerWithdrawn':
      return withStatus(server, 'private');
    case 'ReleaseSubmitted': {
      const { id, label, waiting } = event.data;
      return waiting
        ? { ...server, waitingReleases: [...(server.waitingReleases ?? []), { id, label }] }
        : server;
    }
    case 'ReleaseApproved':
    case 'ReleaseRejected':
    case 'ReleaseEnded':
      if (!server.waitingReleases?.some(({ id }) => id === event.data.id)) return server;
      return { ...server, waitingReleases: without(server.waitingReleases, event.data.id) };
    case 'BlockSet': {
      const { inherited, ...block } = event.data;
      const set = {
        ...block,
        ...(inherited ? { ...inherited, isInherited: true as const } : decided(event)),
      };
      return { ...server, blocks: [...(server.blocks ?? []), set] };
    }
    case 'BlockLifted':
      return { ...server, blocks: without(server.blocks, event.data.id) };
    case 'ReleaseSeen':
    case 'CapabilityAdded':
    case 'CapabilityChanged':
    case 'CapabilityGone':
    case 'CapabilitiesOutdated':
    case 'CapabilitiesApproved':
    case 'ChangeRejected':
    case 'EditsAccepted':
    case 'AcceptanceUndone':
    case 'RefreshFailed':
      return server;
    default:
      return unknownEvent(event satisfies never);
  }
}

function foldRelease(releases: Map<string, Release>, event: ServerEvent) {
  for (const id of isReleaseEvent(event) ? [event.data.id] : releases.keys()) {
    const release = evolveRelease(releases.get(id), event);
    if (release && (isOpen(release) || release.rollback || release.rejection))
      releases.set(id, release);
    else releases.delete(id);
  }
  const rejected = [...releases.values()].filter(
    ({ rejection, rollback }) => rejection && !rollback,
  );
  for (const { id } of rejected.slice(0, -MAX_REJECTED_RELEASES)) releases.delete(id);
}

function fold(state: ServerState, events: readonly ServerEvent[]): ServerState {
  let { server } = state;
  const capabilities = new Map(state.capabilities);
  const rejectedAndGone = new Map(state.rejectedAndGone);
  const releases = new Map(state.releases);
  for (const event of events) {
    server = evolveServer(server, event);
    if (server === undefined) {
      capabilities.clear();
      rejectedAndGone.clear();
      releases.clear();
    }
    if (isReleaseEvent(event) || event.type === 'ServerRejected') foldRelease(releases, event);
    const touched = capabilitiesTouched(event);
    for (const key of touched === 'all' ? capabilities.keys() : touched) {
      const capability = evolveCapability(capabilities.get(key) ?? rejectedAndGone.get(key), event);
      if (capability?.gone === false) capabilities.set(key, capability);
      else capabilities.delete(key);
      if (capability?.gone && capability.rejections) rejectedAndGone.set(key, capability);
      else rejectedAndGone.delete(key);
    }
  }
  return { server, capabilities, rejectedAndGone, releases };
}

const AUDIT_ACTIONS: Record<Meaning, string> = {
  ServerRegistered: 'server.register',
  SettingsChanged: 'server.update',
  ServerDeleted: 'server.delete',
  ReaderChanged: 'server.authorize',
  EveryoneSignedOut: 'server.sign_out',
  CapabilityAdded: 'capability.add',
  CapabilityChanged: 'capability.change',
  CapabilityGone: 'capability.gone',
  CapabilitiesOutdated: 'capability.outdate',
  CapabilitiesRejudged: 'capability.rejudge',
  RefreshCompleted: 'server.refresh',
  RefreshFailed: 'server.refresh',
  PublicationRequested: 'server.publish',
  ServerApproved: 'server.approve',
  ServerRejected: 'server.reject',
  ServerWithdrawn: 'server.withdraw',
  ServerReturnedToReview: 'server.return_to_review',
  CapabilitiesApproved: 'capability.approve',
  ChangeRejected: 'capability.reject',
  RejectionsOverridden: 'capability.override',
  EditsAccepted: 'capability.accept',
  AcceptanceUndone: 'capability.undo_accept',
  ReleaseSubmitted: 'release.submit',
  ReleaseApproved: 'release.approve',
  ReleaseRejected: 'release.reject',
  ReleaseSeen: 'release.seen',
  ReleaseEnded: 'release.end',
  BlockSet: 'block.set',
  BlockLifted: 'block.lift',
};

function replacedBy(event: ServerEvent, server: Server, { capabilities }: ServerState): unknown {
  const stateOf = (ref: CapabilityRef) => capabilities.get(capabilityKey(ref));
  switch (event.type) {
    case 'SettingsChanged':
      return previous(server, event.data);
    case 'ServerDeleted':
      return { name: server.name, url: server.url, status: server.status };
    case 'ReaderChanged':
    case 'EveryoneSignedOut':
      return { reader: server.reader ?? null };
    case 'CapabilityChanged':
    case 'CapabilityGone':
    case 'ChangeRejected': {
      const { fingerprint, approved = null, invalid } = stateOf(event.data) ?? {};
      return { fingerprint, approved, ...(invalid !== undefined && { invalid }) };
    }
    case 'CapabilitiesApproved': {
      const states = event.data.capabilities.map(stateOf);
      const rejections = event.data.overrides && states.map((each) => each && rejectionOf(each));
      const approved = states.map((each) => each?.approved ?? null);
      return { approved, ...(rejections && { rejections }) };
    }
    case 'PublicationRequested':
    case 'ServerApproved':
    case 'ServerRejected':
    case 'ServerWithdrawn':
    case 'ServerReturnedToReview':
      return { status: server.status };
    case 'BlockLifted':
      return server.blocks?.find(({ id }) => id === event.data.id);
    case 'BlockSet':
    case 'ReleaseSubmitted':
    case 'ReleaseApproved':
    case 'ReleaseRejected':
    case 'ReleaseSeen':
    case 'ReleaseEnded':
    case 'ServerRegistered':
    case 'CapabilityAdded':
    case 'CapabilitiesOutdated':
    case 'EditsAccepted':
    case 'AcceptanceUndone':
    case 'RefreshCompleted':
    case 'RefreshFailed':
      return undefined;
  }
}

function audit(event: ServerEvent, state: ServerState, first = event): AuditNote | undefined {
  const server = first.type === 'ServerRegistered' ? evolveServer(undefined, first) : state.server;
  if (server === undefined) return undefined;
  const { id, slug, team } = server;
  const action = AUDIT_ACTIONS[meaningOf(event)];
  const before = replacedBy(event, server, state);
  return { action, target: { type: 'server', id, slug }, team, server: slug, before };
}

/** `server-<slug>` */
export const servers: Aggregate<ServerState, ServerEvent> = {
  category: 'server',
  events: SERVER_EVENTS,
  initial: {
    server: undefined,
    capabilities: new Map(),
    rejectedAndGone: new Map(),
    releases: new Map(),
  },
  fold,
  audit,
};

/** Narrows a stream's state to the registration that the caller was authorised for. */
export function registration({ server, ...rest }: ServerState, ref: ServerRef): Registered {
  if (server?.id !== ref.id) throw notFound('server');
  return { server, ...rest };
}

/** Changes count as pending only on a published server. */
export const pendingChanges = (server: Pick<Server, 'status'>, awaitingApproval: number) =>
  server.status === 'published' ? awaitingApproval : 0;

/** How many listed texts are not approved, and how many of those are rejected. */
export type Unapproved = Readonly<Record<'unapproved' | 'rejected', number>>;

export const changeCounts = (server: Pick<Server, 'status'>, counts: Unapproved) => ({
  pendingChanges: pendingChanges(server, counts.unapproved),
  undecidedChanges: pendingChanges(server, counts.unapproved - counts.rejected),
  rejectedChanges: counts.rejected,
});

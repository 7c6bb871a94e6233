/** What all replicas share about one server's unplanned readings. */
export interface WatchState {
  /** The `serverInfo` digests of its recent readings. Empty until a reading has had one. */
  readonly serverInfos: readonly string[];
  /** Whether a reading has been asked for, for a `serverInfo` that is not among them. */
  hasNewVersion: boolean;
  /** How many of the readings that gateways asked for have been made, and how many have failed. */
  readonly reads: number;
  readonly failures: number;
}

export interface ReadingRequest extends Pick<WatchState, 'hasNewVersion'> {
  readonly serverId: string;
  /** How many `list_changed` it answers. One that comes during the reading asks for the next. */
  readonly notices: number;
}

/** How a gateway, which may have no event store, has a full replica read a server. */
export interface ReadingRequests {
  stateOf(serverId: string): Promise<WatchState>;
  askAfterListChanged(serverId: string): Promise<void>;
  /** Does nothing if a recent reading had `serverInfo`. */
  askForVersion(serverId: string, serverInfo: string): Promise<void>;
  /** The requests that are due. Each stays until it is finished, so a crash loses none. */
  claim(exceptServers: readonly string[]): Promise<ReadingRequest[]>;
  /** An `unwatched` server's digests are forgotten, so that no call waits for it. */
  finish(request: ReadingRequest, outcome: 'read' | 'failed' | 'unwatched'): Promise<void>;
  /** Notes the `serverInfo` of a reading, once what that reading withdrew is in the catalog. */
  remember(serverId: string, serverInfo: string): Promise<void>;
  /** The ids of the servers about which anything is kept. */
  servers(): Promise<string[]>;
  forget(serverIds: readonly string[]): Promise<void>;
}

/** A session at a server, as every replica can find it. */
export interface StoredSession {
  /** A session that is opened afresh has the same key, and a new id. */
  readonly id: string;
  readonly key: string;
  /** What it takes to continue and to end it. Absent if it cannot be decrypted. */
  readonly content: string | undefined;
}

export interface NewSession extends StoredSession {
  readonly content: string;
  readonly callerId: string;
  readonly serverId: string;
  /** Names the client's own session. */
  readonly client: string;
  /** Says on what the right to keep it depends. Many sessions share one. */
  readonly holder: string;
}

/** Which bound leaves no room for another session. */
export type Full = 'caller' | 'server';

export interface UpstreamSessions {
  /** The session under that key or, if there is none, the bound that forbids one. */
  find(
    wanted: Pick<NewSession, 'key' | 'callerId' | 'serverId'>,
  ): Promise<StoredSession | Full | undefined>;
  /** Gives what `find` gives, and stores the session only if that is nothing. */
  add(session: NewSession): Promise<StoredSession | Full | undefined>;
  holders(): Promise<string[]>;
  /** Removes the sessions that match any of these, and gives them. Each is given to one replica. */
  remove(which: {
    readonly id?: string;
    readonly client?: string;
    readonly holders?: readonly string[];
    readonly idleMs?: number;
  }): Promise<StoredSession[]>;
  /** Notes that `used` were used just now, and gives those of `known` that still exist. */
  touch(used: readonly string[], known: readonly string[]): Promise<Set<string>>;
  /** Notes that the server pings in this session, so that its stream must stay open. */
  markPinged(id: string): Promise<void>;
  pinged(): Promise<StoredSession[]>;
}

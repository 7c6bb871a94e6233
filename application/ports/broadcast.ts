/** Short messages to the other replicas. They are not stored, and may be lost. */
export interface Broadcast {
  send(message: string): void;
  /** May hear this replica's own messages too. */
  listen(hear: (message: string) => void): void;
}

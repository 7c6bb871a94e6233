/** Hands a message to whichever replica listens at an address. It is encrypted on the way. */
export interface Relay {
  /** Listens until the returned function is called. */
  listen(address: string, hear: (message: string) => void): () => void;
  /** Resolves to whether one listener took the message. It never rejects. */
  send(address: string, message: string): Promise<boolean>;
}

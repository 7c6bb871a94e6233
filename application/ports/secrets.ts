/** Encrypts values that are stored. A value opens only for the `owner` that it was sealed for. */
export interface Cipher {
  seal(owner: string, value: string): string;
  /** Gives `undefined` if no configured key opens the value, or it was sealed for another owner. */
  open(owner: string, sealed: string): string | undefined;
}

/** Encrypted values, by id. An id's value never changes, so events can refer to it. */
export interface Secrets {
  save(owner: string, id: string, value: string): Promise<void>;
  /** Gives `undefined` if the value is erased or cannot be decrypted. */
  reveal(owner: string, id: string): Promise<string | undefined>;
  erase(owner: string, id: string): Promise<void>;
}

const EMPTY: Buffer = Buffer.alloc(0);

/** A message may come in this many pieces of any size. Further ones must not be tiny. */
export const FREE_PIECES = 2048;
const MIN_PIECE_BYTES = 16;

/** Chunks are copied into one buffer: a list of tiny ones would weigh far more than its bytes. */
export class Gathered {
  #buffer = EMPTY;
  #length = 0;
  #received = 0;
  pieces = 0;
  readonly most: number;

  /** `most` only keeps the buffer from growing further than it need. */
  constructor(most: number) {
    this.most = most;
  }

  get length(): number {
    return this.#length;
  }

  get bytes(): Buffer {
    const buffer = this.#buffer;
    return this.#length === buffer.length ? buffer : buffer.subarray(0, this.#length);
  }

  get isShredded(): boolean {
    return this.pieces > FREE_PIECES + this.#received / MIN_PIECE_BYTES;
  }

  append(chunk: Buffer): void {
    const length = this.#length + chunk.length;
    if (this.#length === 0) this.#buffer = chunk;
    else {
      if (length > this.#buffer.length) {
        const size = Math.max(length, Math.min(2 * length, this.most));
        const larger = Buffer.allocUnsafe(size);
        this.#buffer.copy(larger, 0, 0, this.#length);
        this.#buffer = larger;
      }
      chunk.copy(this.#buffer, this.#length);
    }
    this.#length = length;
    this.#received += chunk.length;
    this.pieces++;
  }

  take(length = this.#length): Buffer {
    const { bytes } = this;
    this.#length -= length;
    this.#buffer = this.#length === 0 ? EMPTY : this.#buffer.subarray(length);
    return this.#length === 0 ? bytes : bytes.subarray(0, length);
  }
}

/** A set of offsets in a text: bit `n` stands for the place before the text's character `n`. */
export type Offsets = bigint;

/** A state of a suffix automaton. It stands for the substrings that end at the same offsets. */
interface State {
  /** The length of the longest of those substrings. */
  readonly longest: number;
  ends: Offsets;
  /** The state of their longest suffix that also ends elsewhere. */
  suffix: State | undefined;
  /** Most states go on with one character only, which is followed without a look-up. */
  code: number;
  next: State | undefined;
  others: Map<number, State> | undefined;
}

const follow = (state: State, code: number) =>
  state.code === code ? state.next : state.others?.get(code);

function link(state: State, code: number, next: State) {
  if (state.next && state.code !== code) (state.others ??= new Map()).set(code, next);
  else [state.code, state.next] = [code, next];
}

/** Builds the suffix automaton of `text`, which has at most two states for each character. */
function automatonOf(text: string): State {
  const states: State[] = [];
  function add(longest: number, ends: Offsets, suffix?: State, like?: State): State {
    const others = like?.others && new Map(like.others);
    const state = { longest, ends, suffix, code: like?.code ?? -1, next: like?.next, others };
    states.push(state);
    return state;
  }
  const root = add(0, 1n);
  for (let at = 0, last = root; at < text.length; at++) {
    const code = text.charCodeAt(at);
    let from: State | undefined = last;
    last = add(at + 1, last.ends << 1n, root);
    for (; from && !follow(from, code); from = from.suffix) link(from, code, last);
    const known = from && follow(from, code);
    if (!from || !known) continue;
    last.suffix = known;
    if (known.longest === from.longest + 1) continue;
    const shorter = (known.suffix = last.suffix = add(from.longest + 1, 0n, known.suffix, known));
    for (; from && follow(from, code) === known; from = from.suffix) link(from, code, shorter);
  }
  for (const { suffix, ends } of states.sort((a, b) => b.longest - a.longest)) {
    if (suffix) suffix.ends |= ends;
  }
  return root;
}

/** One text, in which many patterns are sought. Each table is built when it is first needed. */
export class TextIndex {
  readonly #text: string;
  readonly #offsetsByStops = new Map<string, Offsets>();
  #root: State | undefined;

  constructor(text: string) {
    this.#text = text;
  }

  /** Where each occurrence of `part` ends. The cost is the length of `part`, not of the text. */
  endsOf(part: string): Offsets {
    let state: State | undefined = (this.#root ??= automatonOf(this.#text));
    for (let at = 0; state && at < part.length; at++) state = follow(state, part.charCodeAt(at));
    return state?.ends ?? 0n;
  }

  /** The offsets of the characters that are not among `stops`. */
  offsetsWithout(stops: string): Offsets {
    let offsets = this.#offsetsByStops.get(stops);
    if (offsets !== undefined) return offsets;
    offsets = (1n << BigInt(this.#text.length)) - 1n;
    for (const stop of stops) {
      for (let at = -1; (at = this.#text.indexOf(stop, at + 1)) >= 0;) offsets ^= 1n << BigInt(at);
    }
    this.#offsetsByStops.set(stops, offsets);
    return offsets;
  }
}

import type { CapabilityKind } from '../../domain/capability/capability.js';
import type { Page, PageText } from '../../domain/capability/page.js';
import type { Searched, SearchWords } from '../../domain/catalog/search-words.js';
import type { Flaw, ReleaseParts } from '../../domain/release/release-file.js';
import type { Rating, Versions } from '../../domain/review/comparison.js';

/** All the work whose cost a server's text decides. */
export interface Tasks {
  /** `echoes` are the fingerprints of the definitions that hold any of `secrets`. */
  readPage(input: PageText & { secrets: readonly string[] }): Page & { echoes: string[] };
  splitRelease(bytes: Uint8Array): ReleaseParts | Flaw;
  judge(input: { kind: CapabilityKind; text: string }): { invalid: string | undefined };
  rate(input: Versions): Rating;
  /** Gives an `Analysis` as JSON, which takes a fraction of the memory of its objects. */
  analyse(input: Versions): string;
  searchWords(input: readonly Searched[]): SearchWords[];
}

export interface Worked<Value> {
  /** Undefined if the task passed its deadline, ran out of memory or threw. */
  readonly value: Value | undefined;
  /** The time that the task was charged. Waiting for a turn is no part of it. */
  readonly ms: number;
}

/** Works on servers' text apart from the thread that serves requests. `run` never rejects. */
export interface TextWork {
  readonly run: <Name extends keyof Tasks>(
    serverId: string,
    name: Name,
    input: Parameters<Tasks[Name]>[0],
  ) => Promise<Worked<ReturnType<Tasks[Name]>>>;
}

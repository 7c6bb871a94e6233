import type { Analysis, Rating, Versions } from '../../domain/review/comparison.js';

/** Compares definitions without holding up the thread that serves requests. */
export interface Comparer {
  readonly rate: (versions: Versions) => Promise<Rating>;
  readonly analyse: (versions: Versions) => Promise<Analysis>;
}

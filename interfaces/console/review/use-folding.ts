import { useMemo } from 'react';
import { foldReview, type FoldedEdit } from '../../../domain/review/folding.js';
import { number } from '../ui/format.js';
import type { Item } from './items.js';

export interface Folded {
  readonly edits: readonly FoldedEdit[];
  /** The items that show what this one folds. */
  readonly leansOn: readonly Item[];
}

const titleOf = ({ capabilities: [first, ...others] }: Item) =>
  `${first?.name ?? ''}${others.length > 0 ? ` and ${number(others.length)} more` : ''}`;

/** Folds the items that are on the page, so that a filter never hides what a fold points to. */
export const useFolding = (items: readonly Item[], isUnfolded: boolean) =>
  useMemo(() => {
    const all = (isUnfolded ? [] : foldReview(items)).map(({ edits, leansOn }, at) => {
      const folded: Folded = {
        edits,
        leansOn: [...leansOn].flatMap((index) => items[index] ?? []),
      };
      return [items[at], folded] as const;
    });
    return { folded: new Map(all), titles: items.map(titleOf) };
  }, [items, isUnfolded]);

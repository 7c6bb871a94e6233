import { memo } from 'react';
import type { Item } from './items.js';

export const cardId = ({ id }: Item) => `item-${encodeURIComponent(id.toWellFormed())}`;

export const cardOf = (item: Item | undefined) => item && document.getElementById(cardId(item));

interface Ending {
  readonly item: Item;
  /** The items that show what this one's card folds. */
  readonly leansOn?: readonly Item[];
}

/** The edits whose card has been on screen to its end. An edit has the same id in every view. */
const reached = new Set<string>();
const itemOfEnd = new WeakMap<Element, Ending>();

const ends = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter(({ isIntersecting }) => isIntersecting)) {
    const { item, leansOn = [] } = itemOfEnd.get(target) ?? {};
    if (leansOn.every(hasBeenOnScreen)) for (const { id } of item?.edits ?? []) reached.add(id);
  }
});

/** Marks the end of an item's card. */
export const EndOf = memo(({ item, leansOn }: Ending) => (
  <div
    ref={(end: HTMLDivElement) => {
      itemOfEnd.set(end, { item, leansOn });
      ends.observe(end);
      return () => ends.unobserve(end);
    }}
  />
));

export const hasBeenOnScreen = ({ edits }: Item) => edits.every(({ id }) => reached.has(id));

/**
 * Whether all of a card is on screen, or it fills half of it and has been scrolled to its end, and
 * what it folds has been on screen too.
 */
export function isInSight({ item, leansOn = [] }: Ending) {
  const card = cardOf(item);
  if (!card || !leansOn.every(hasBeenOnScreen)) return false;
  const { top, bottom } = card.getBoundingClientRect();
  const toolbar = document.querySelector('.review-toolbar')?.getBoundingClientRect().bottom ?? 0;
  const [from, to] = [Math.max(top, toolbar, 0), Math.min(bottom, innerHeight)];
  const isWhole = from - top < 1 && bottom - to < 1;
  return isWhole || (to - from >= innerHeight / 2 && hasBeenOnScreen(item));
}

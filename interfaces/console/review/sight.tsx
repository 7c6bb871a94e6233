import { memo } from 'react';
import type { Item } from './items.js';

export const cardId = ({ id }: Item) => `item-${encodeURIComponent(id.toWellFormed())}`;

export const cardOf = (item: Item | undefined) => item && document.getElementById(cardId(item));

/** The edits whose card has been on screen to its end. An edit has the same id in every view. */
const reached = new Set<string>();
const itemOfEnd = new WeakMap<Element, Item>();

const ends = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter(({ isIntersecting }) => isIntersecting)) {
    for (const { id } of itemOfEnd.get(target)?.edits ?? []) reached.add(id);
  }
});

/** Marks the end of an item's card. */
export const EndOf = memo(({ item }: { item: Item }) => (
  <div
    ref={(end: HTMLDivElement) => {
      itemOfEnd.set(end, item);
      ends.observe(end);
      return () => ends.unobserve(end);
    }}
  />
));

export const hasBeenOnScreen = ({ edits }: Item) => edits.every(({ id }) => reached.has(id));

/** Whether all of a card is on screen, or it fills half of it and has been scrolled to its end. */
export function isInSight(item: Item) {
  const card = cardOf(item);
  if (!card) return false;
  const { top, bottom } = card.getBoundingClientRect();
  const toolbar = document.querySelector('.review-toolbar')?.getBoundingClientRect().bottom ?? 0;
  const [from, to] = [Math.max(top, toolbar, 0), Math.min(bottom, innerHeight)];
  const isWhole = from - top < 1 && bottom - to < 1;
  return isWhole || (to - from >= innerHeight / 2 && hasBeenOnScreen(item));
}

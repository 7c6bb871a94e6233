import { appFactsOf } from '../capability/apps.js';
import { grantsOf } from '../capability/page-pin.js';
import type { Difference } from './differences.js';
import type { Place } from './places.js';

const only = (some: readonly string[], others: readonly string[]) => {
  const known = new Set(others);
  return some.filter((each) => !known.has(each));
};

/** What one difference does to a page's reach, or to who may call a tool, however coarse it is. */
export function appChangeOf(kind: Place, { keys, before, after }: Difference) {
  if (keys.length > 0 ? keys[0] !== '_meta' : after === undefined) return undefined;
  // Each side becomes a definition that holds nothing but the value that differs.
  const [was, now] = [before, after].map((side) =>
    keys.reduceRight<unknown>((value, key) => ({ [key]: value }), side),
  );
  const [had, has] = [was, now].map((side) => grantsOf(kind === 'resource' ? side : undefined));
  const moved = (what: 'permissions' | 'origins') => {
    const [earlier = [], later = []] = [had?.[what], has?.[what]];
    return { added: only(later, earlier), removed: only(earlier, later) };
  };
  const [wasSeen, isSeen] = [was, now].map((side) => appFactsOf(side).isForModel);
  return {
    permissions: moved('permissions'),
    origins: moved('origins'),
    isShown: kind === 'tool' && !wasSeen && isSeen === true,
    isHidden: kind === 'tool' && wasSeen === true && !isSeen,
  };
}

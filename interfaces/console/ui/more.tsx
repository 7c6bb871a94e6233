import { useEffect, useEffectEvent, useRef, useState } from 'react';
import type { Pages } from '../api.js';
import { Button } from './button.js';
import { ErrorState } from './states.js';

const AT_ONCE = 100;

/** Asks for more as it scrolls into view, or is pressed. `shown` is how many there are so far. */
function More({ shown, busy, onMore }: { shown: number; busy?: boolean; onMore: () => void }) {
  const element = useRef<HTMLDivElement>(null);
  const more = useEffectEvent(() => !busy && onMore());
  useEffect(() => {
    const observer = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && more(), {
      rootMargin: '400px',
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [shown]);
  return (
    <div className="more" ref={element}>
      <Button variant="ghost" compact busy={busy} onClick={onMore}>
        Show more
      </Button>
    </div>
  );
}

/** The foot of a list from `usePages`. */
export function MorePages<Item>({ pages }: { pages: Pages<Item> }) {
  if (pages.isFetchNextPageError) {
    return <ErrorState query={{ error: pages.error, refetch: pages.fetchNextPage }} />;
  }
  if (!pages.hasNextPage) return null;
  const onMore = () => void pages.fetchNextPage();
  return <More shown={pages.data?.length ?? 0} busy={pages.isFetchingNextPage} onMore={onMore} />;
}

/** Draws a long list a part at a time: `shown`, with `more` after it. It includes index `reach`. */
export function useGradually<Item>(items: readonly Item[], step = AT_ONCE, reach = 0) {
  const [asked, setAsked] = useState(step);
  const limit = Math.max(asked, reach + 1);
  const more = items.length > limit && <More shown={limit} onMore={() => setAsked(limit + step)} />;
  return { shown: items.slice(0, limit), more };
}

import { Clock } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { LinkButton } from './button.js';
import { Empty } from './states.js';
import { Text } from './text.js';

const RFC_3339 = /^(\d{4}-\d\d-\d\d)T(?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/;

/** The time that a part of the address names, in UTC. Without a zone it names none. */
export function timeIn(text: string) {
  // An unescaped "+" in an address arrives as a space.
  const [whole = '', day = ''] = RFC_3339.exec(text.toUpperCase().replace(' ', '+')) ?? [];
  // A browser would read 30 February as a day in March.
  const exists = new Date(day).toJSON()?.startsWith(day);
  return exists ? (new Date(whole).toJSON() ?? undefined) : undefined;
}

export const revisionIn = (text: string) => (/^\d+$/.test(text) ? Number(text) : undefined);

function faultIn(text: string, latest: number | undefined) {
  if (text === '' || timeIn(text)) return undefined;
  if (timeIn(`${text}Z`) ?? timeIn(`${text}:00Z`)) {
    return 'has no time zone, so it is another moment in each. A time ends in one, as in 2026-01-31T09:00:00Z.';
  }
  const example = 'a time with its zone, such as 2026-01-31T09:00:00Z';
  if (latest === undefined) return `is not ${example}.`;
  const revision = revisionIn(text);
  if (revision === undefined) return `is neither a revision nor ${example}.`;
  return revision > latest ? `is past the latest revision, which is ${latest}.` : undefined;
}

/** The parameters of an address that name a moment, on any page. */
const MOMENTS = ['at', 'from', 'to'];

function Checked({ latest, children }: { latest: number | undefined; children: ReactNode }) {
  const [search] = useSearchParams();
  const name = MOMENTS.find((each) => faultIn(search.get(each) ?? '', latest));
  if (name === undefined) return children;
  const given = search.get(name) ?? '';
  const rest = new URLSearchParams([...search].filter(([key]) => key !== name));
  const without = <LinkButton href={`${location.pathname}?${rest}`}>Go on without it</LinkButton>;
  return (
    <Empty card icon={Clock} title="This link names no moment" actions={without}>
      <Text mono>{`${name}=${given}`}</Text> {faultIn(given, latest)}
    </Empty>
  );
}

/**
 * `page`, or what is wrong with a moment in its address. With the `latest` revision of a server,
 * a moment may be a revision too.
 */
export const checked = (page: ReactNode, latest?: number) => (
  <Checked latest={latest}>{page}</Checked>
);

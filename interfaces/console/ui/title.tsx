import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Text } from './text.js';

/** The title of a row, which leads to its page. `slug` stands under it. */
export const TitleLink = ({ href, name, slug }: { href: string; name: string; slug?: string }) => (
  <>
    <Link className="title-link" href={href}>
      <Text>{name}</Text>
    </Link>
    {slug && <div className="mono muted">{slug}</div>}
  </>
);

/** The title of a row, which opens a dialog. */
export const TitleButton = (props: { onClick: () => void; children: ReactNode }) => (
  <button type="button" className="title-link" aria-haspopup="dialog" {...props} />
);

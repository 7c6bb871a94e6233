import { createContext, Fragment, useContext, useState, type ReactNode } from 'react';
import { pointerStep } from '../../../domain/review/differences.js';
import {
  openingOf,
  type Block,
  type Mark,
  type Outline,
  type Piece,
} from '../../../domain/review/folding.js';
import { isImage } from '../../../domain/review/texts.js';
import type { Words } from '../../../domain/review/words.js';
import { number, plural } from '../ui/format.js';
import { Text, Visible } from '../ui/text.js';
import { fitsALine, Members } from './tree.js';

const MAX_PLACES_NAMED = 20;

/** What each item of the review is called, by its index. */
export const ItemTitles = createContext<readonly string[]>([]);

/** Stands for `children` until it is pressed. They then take the focus, which would be lost. */
function Fold(props: { label: ReactNode; children: ReactNode; as?: 'span' | 'div' }) {
  const { label, children, as: Unfolded = 'span' } = props;
  const [unfolded, setUnfolded] = useState<'now' | 'earlier'>();
  const arrive = (element: HTMLElement | null) => {
    if (!element || unfolded !== 'now') return;
    element.focus({ preventScroll: true });
    setUnfolded('earlier');
  };
  return unfolded ? (
    <Unfolded className="unfolded" tabIndex={-1} ref={arrive}>
      {children}
    </Unfolded>
  ) : (
    <button type="button" className="fold" aria-expanded={false} onClick={() => setUnfolded('now')}>
      {label}
    </button>
  );
}

function AsIn({ marks }: { marks: readonly Mark[] }) {
  const titles = useContext(ItemTitles);
  const places = new Set(marks.map(({ item }) => titles[item]));
  return (
    <>
      as in <Text>{[...places].join(', ')}</Text>
    </>
  );
}

/** Says where else something occurs, at the one place that shows it. */
export function AlsoIn({ mark }: { mark: Mark | undefined }) {
  const titles = useContext(ItemTitles);
  if (!mark?.number) return null;
  const places = [...mark.repeatedIn].map((item) =>
    item === mark.item ? 'this change' : titles[item],
  );
  const more = places.length - MAX_PLACES_NAMED;
  return (
    <Fold label={`also in ${plural(places.length, 'change')}`}>
      <span className="fold">
        also in <Text>{places.slice(0, MAX_PLACES_NAMED).join(', ')}</Text>
        {more > 0 && ` and ${number(more)} more`}
      </span>
    </Fold>
  );
}

export const RepeatedEdit = ({ mark, children }: { mark: Mark; children: ReactNode }) => (
  <Fold
    as="div"
    label={
      <>
        The same edit <AsIn marks={[mark]} />
      </>
    }
  >
    {children}
  </Fold>
);

const PARTS = { same: 'span', removed: 'del', added: 'ins' } as const;

/** Without `marks`, all of the text is on one side, and no word stands out. */
function Pieces({ pieces, marks }: { pieces: readonly Piece[]; marks?: boolean }) {
  const drawn = (words: readonly Words[]) =>
    words.map(({ change, text }, index) => {
      const Part = marks ? PARTS[change] : Fragment;
      return (
        <Part key={index}>
          <Visible text={text} />
        </Part>
      );
    });
  return pieces.map((piece, index) =>
    'repeats' in piece ? (
      <Fold
        key={index}
        label={
          <>
            <Text>{openingOf(piece.words)}</Text> <AsIn marks={piece.repeats} />
          </>
        }
      >
        {drawn(piece.words)}
      </Fold>
    ) : (
      <Fragment key={index}>
        {drawn(piece.words)}
        <AlsoIn mark={piece.mark} />
      </Fragment>
    ),
  );
}

/** One side of a text that changed. */
export const FoldedText = ({
  blocks,
  side,
}: {
  blocks: readonly Block[];
  side: 'before' | 'after';
}) => (
  <p className="words">
    {blocks.map((block, index) => {
      if (!('same' in block)) return <Pieces key={index} pieces={block[side]} marks />;
      const text = <Visible key={index} text={block.same} />;
      if (!block.isFolded) return text;
      return (
        <Fold key={index} label={`${plural(block.sentences, 'sentence')} unchanged`}>
          {text}
        </Fold>
      );
    })}
  </p>
);

function Outlined({ outline, path }: { outline: Outline; path: string }): ReactNode {
  const { value } = outline;
  const whole = <Members value={value} path={path} />;
  if (isImage(path, value)) return whole;
  switch (outline.kind) {
    case 'plain':
      return whole;
    case 'unchanged':
      return fitsALine(value) && typeof value !== 'string' ? (
        whole
      ) : (
        <Fold as="div" label="unchanged">
          {whole}
        </Fold>
      );
    case 'repeat':
      return (
        <Fold
          as="div"
          label={
            <>
              the same <AsIn marks={[outline.mark]} />
            </>
          }
        >
          {whole}
        </Fold>
      );
    case 'text':
      return (
        <bdi className="tree-string">
          <Pieces pieces={outline.pieces} />
        </bdi>
      );
    case 'members':
      return (
        <>
          {fitsALine(value) && whole}
          <AlsoIn mark={outline.mark} />
          {!fitsALine(value) &&
            outline.members.map(([key, member]) => (
              <div
                key={key}
                className={
                  member.kind === 'members' && !fitsALine(member.value)
                    ? 'tree-branch'
                    : 'tree-line'
                }
              >
                <bdi className="tree-key">
                  <Visible text={Array.isArray(value) ? `[${key}]` : key} />
                </bdi>
                <div>
                  <Outlined outline={member} path={path + pointerStep(key)} />
                </div>
              </div>
            ))}
        </>
      );
  }
}

/** A JSON value, without what is unchanged or has been shown. */
export const FoldedTree = (props: { outline: Outline; path: string }) => (
  <div className="tree">
    <Outlined {...props} />
  </div>
);

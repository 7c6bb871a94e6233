import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { editRemarks } from '../../../domain/capability/page-pin.js';
import { isWithin } from '../../../domain/review/differences.js';
import type { FoldedEdit } from '../../../domain/review/folding.js';
import type { Edit, Finding, Risk } from '../api.js';
import { Badge, type Looks } from '../ui/badge.js';
import { capitalised, classes } from '../ui/format.js';
import { Text, Visible } from '../ui/text.js';
import { AlsoIn, FoldedText, FoldedTree, RepeatedEdit } from './folded.js';
import { findingsAt, Marked, PageRemarks, Tree } from './tree.js';

export const RISKS: Looks<Risk> = {
  high: { label: 'High risk', tone: 'bad' },
  normal: { label: 'Normal', tone: 'info' },
  cosmetic: { label: 'Cosmetic', tone: 'neutral' },
};

export const RiskBadge = ({ risk }: { risk: Risk }) => (
  <Badge tone={RISKS[risk].tone} icon={risk === 'high' ? TriangleAlert : undefined}>
    {RISKS[risk].label}
  </Badge>
);

/** One of the API's sentences, in which names stand between backticks. */
const Sentence = ({ text }: { text: string }) => (
  <span className="sentence">
    {capitalised(text)
      .split(/`([^`]+)`/)
      .map((part, index) => (
        <Text key={index} mono={index % 2 === 1}>
          {part}
        </Text>
      ))}
  </span>
);

type Words = NonNullable<Edit['words']>;

function Earlier({ words }: { words: Words }) {
  const parts = words
    .filter(({ change }) => change !== 'added')
    .map(({ change, text }, index) => {
      const Part = change === 'removed' ? 'del' : 'span';
      return (
        <Part key={index}>
          <Visible text={text} />
        </Part>
      );
    });
  return <p className="words">{parts}</p>;
}

function Later({ words, findings }: { words: Words; findings: readonly Finding[] }) {
  const parts = [];
  let offset = 0;
  for (const { change, text } of words.filter((part) => part.change !== 'removed')) {
    const Part = change === 'added' ? 'ins' : 'span';
    parts.push(
      <Part key={offset}>
        <Marked text={text} offset={offset} findings={findings} />
      </Part>,
    );
    offset += text.length;
  }
  return <p className="words">{parts}</p>;
}

const Side = ({ side, children }: { side: 'before' | 'after'; children: ReactNode }) => (
  <div className="side" data-side={side}>
    <span className="side-sign" role="img" aria-label={side === 'before' ? 'Before' : 'After'}>
      {side === 'before' ? '−' : '+'}
    </span>
    {children}
  </div>
);

/** Lists each warning once. A finding's message is a reason with details, and replaces it. */
export function Warnings(props: { reasons?: readonly string[]; findings: readonly Finding[] }) {
  const { reasons = [], findings } = props;
  const found = findings.map(({ message, introduced, path, start, end }) => {
    // A finding with an empty range marks no text, so its warning says where it is.
    const said = start === end ? `${message}, at \`${path}\`` : message;
    return introduced ? said : `${said} (as it did before)`;
  });
  const others = reasons.filter((reason) => !found.some((message) => message.startsWith(reason)));
  const warnings = [...new Set([...found, ...others])];
  if (warnings.length === 0) return null;
  return (
    <ul className="warnings plain-list">
      {warnings.map((warning) => (
        <li key={warning}>
          <TriangleAlert />
          <Sentence text={warning} />
        </li>
      ))}
    </ul>
  );
}

interface EditProps {
  readonly edit: Edit;
  readonly findings: readonly Finding[];
  readonly fold: FoldedEdit | undefined;
}

function Value({ edit, findings, fold, side }: EditProps & { side: 'before' | 'after' }) {
  const { path, words } = edit;
  const outline = fold?.kind === 'values' && fold[side];
  if (outline) return <FoldedTree outline={outline} path={path} />;
  if (fold?.kind === 'text') return <FoldedText blocks={fold.blocks} side={side} />;
  if (!words)
    return <Tree value={edit[side]} path={path} findings={side === 'after' ? findings : []} />;
  if (side === 'before') return <Earlier words={words} />;
  return <Later words={words} findings={findingsAt(findings, path, 'value')} />;
}

/** One edit, with what was on the left and what is on the right. */
function EditView({ edit, findings, fold }: EditProps) {
  const { path, before, after, summary, reasons } = edit;
  const within = findings.filter((finding) => isWithin(finding.path, path));
  const keyFound = findingsAt(within, path, 'key').length > 0;
  const Path = keyFound ? 'mark' : 'span';
  const isWhole = path === '' && (before === undefined || after === undefined);
  const sides = (
    <div className="sides">
      {(['before', 'after'] as const).map(
        (side) =>
          edit[side] !== undefined && (
            <Side key={side} side={side}>
              <Value {...{ edit, fold, side }} findings={within} />
            </Side>
          ),
      )}
    </div>
  );
  return (
    <div className="stack edit">
      {!isWhole && (
        <div className="row edit-heading">
          <Sentence text={summary} />
          <code className="edit-path">
            <Path className={classes(keyFound && 'finding')}>
              <Text>{path}</Text>
            </Path>
          </code>
        </div>
      )}
      <Warnings reasons={reasons} findings={within} />
      <PageRemarks remarks={editRemarks(edit)} />
      {fold?.kind === 'repeat' ? <RepeatedEdit mark={fold.mark}>{sides}</RepeatedEdit> : sides}
      {fold?.kind !== 'repeat' && <AlsoIn mark={fold?.mark} />}
    </div>
  );
}

interface EditsProps {
  readonly edits: readonly Edit[];
  readonly findings?: readonly Finding[];
  /** How the edits are folded, in their order. Without it, all is shown. */
  readonly folds?: readonly FoldedEdit[];
}

export const Edits = ({ edits, findings = [], folds }: EditsProps) =>
  edits.map((edit, at) => (
    <EditView key={edit.id} edit={edit} findings={findings} fold={folds?.[at]} />
  ));

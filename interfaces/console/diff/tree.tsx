import { Fragment, useState } from 'react';
import { pageRemarks } from '../../../domain/capability/page-pin.js';
import { memberOf } from '../../../domain/json/parsed-json.js';
import { pointerStep } from '../../../domain/review/differences.js';
import { isImage, keysToRead } from '../../../domain/review/texts.js';
import type { Finding } from '../api.js';
import { plural } from '../ui/format.js';
import { TextIn, Visible } from '../ui/text.js';
import './diff.css';

/** An image's bytes are folded away from this many characters on. */
const FOLDED_FROM = 100;

interface TreeProps {
  readonly value: unknown;
  /** The JSON Pointer of `value` in its definition, which places findings and icons. */
  readonly path?: string;
  readonly findings?: readonly Finding[];
}

const isNested = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && Object.keys(value).length > 0;

export const fitsALine = (value: unknown) =>
  !isNested(value) || (Array.isArray(value) && !value.some(isNested));

interface MarkedProps {
  readonly text: string;
  /** Where `text` starts in the string that the findings count in. */
  readonly offset?: number;
  readonly findings: readonly Finding[];
}

/** Untrusted text, with each finding marked where it is. Findings may overlap. */
export function Marked({ text, offset = 0, findings }: MarkedProps) {
  const inside = findings
    .flatMap(({ start, end }) => [start - offset, end - offset])
    .filter((cut) => cut > 0 && cut < text.length);
  const cuts = [...new Set([0, ...inside])].sort((a, b) => a - b);
  return cuts.map((cut, index) => {
    const part = <Visible key={cut} text={text.slice(cut, cuts[index + 1])} />;
    const over = findings.filter(({ start, end }) => start <= offset + cut && offset + cut < end);
    if (over.length === 0) return part;
    return (
      <mark key={cut} className="finding" title={over.map(({ message }) => message).join('\n')}>
        {part}
      </mark>
    );
  });
}

export const findingsAt = (findings: readonly Finding[], path: string, where: Finding['in']) =>
  findings.filter((finding) => finding.path === path && finding.in === where);

/** A finding with an empty range is about a whole value, and is marked on that value's `key`. */
const onKey = (findings: readonly Finding[], path: string, key: string) => [
  ...findingsAt(findings, path, 'key'),
  ...findingsAt(findings, path, 'value')
    .filter(({ start, end }) => start === end)
    .map((finding) => ({ ...finding, start: 0, end: key.length })),
];

function StringValue(props: { text: string; path: string; findings: readonly Finding[] }) {
  const { text, path, findings } = props;
  const [unfolded, setUnfolded] = useState(false);
  const folds = !unfolded && findings.length === 0 && text.length >= FOLDED_FROM;
  const prefix = folds && isImage(path, text) ? text.slice(0, text.indexOf(',') + 1) : undefined;
  return (
    <bdi className="tree-string">
      <Marked text={prefix ?? text} findings={findings} />
      {prefix && (
        <button type="button" onClick={() => setUnfolded(true)}>
          {plural(text.length - prefix.length, 'character')}
        </button>
      )}
    </bdi>
  );
}

function Line({ value, path = '', findings = [] }: TreeProps) {
  if (typeof value === 'string') {
    return <StringValue text={value} path={path} findings={findingsAt(findings, path, 'value')} />;
  }
  if (!Array.isArray(value)) return <span className="tree-literal">{JSON.stringify(value)}</span>;
  return (
    <span>
      [
      {value.map((item: unknown, index) => (
        <Fragment key={index}>
          {index > 0 && ', '}
          <Line value={item} path={`${path}/${index}`} findings={findings} />
        </Fragment>
      ))}
      ]
    </span>
  );
}

export function Members({ value, path = '', findings = [] }: TreeProps) {
  if (fitsALine(value) || !isNested(value)) return <Line {...{ value, path, findings }} />;
  return keysToRead(value).map((key) => {
    const member = memberOf(value, key);
    const below = path + pointerStep(key);
    const label = Array.isArray(value) ? `[${key}]` : key;
    return (
      <div key={key} className={fitsALine(member) ? 'tree-line' : 'tree-branch'}>
        <bdi className="tree-key">
          <Marked text={label} findings={onKey(findings, below, label)} />
        </bdi>
        <div>
          <Members value={member} path={below} findings={findings} />
        </div>
      </div>
    );
  });
}

/** A JSON value for reading. A model gets all of it, so only an icon's bytes are folded away. */
export const Tree = (props: TreeProps) => (
  <div className="tree">
    <Members {...props} />
  </div>
);

export const PageRemarks = ({ remarks }: { remarks: readonly string[] }) =>
  remarks.length > 0 && (
    <div className="muted">
      {remarks.map((remark) => (
        <TextIn key={remark} as="p" text={remark} />
      ))}
    </div>
  );

export const Definition = (props: TreeProps) => (
  <>
    <PageRemarks remarks={pageRemarks(props.value)} />
    <div className="well definition">
      <Tree {...props} />
    </div>
  </>
);

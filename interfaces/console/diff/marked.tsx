import type { Finding } from '../api.js';
import { Visible } from '../ui/text.js';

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

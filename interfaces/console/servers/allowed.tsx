import { allowancesInWords } from '../../../domain/server/allowance-words.js';
import { reviewedAllowances, type Allowances } from '../../../domain/server/allowances.js';
import type { Server } from '../api.js';
import { capitalised } from '../ui/format.js';
import { Facts } from '../ui/page.js';
import { TextIn } from '../ui/text.js';

/** The allowances that are on, each with its value and with what it lets through. */
export function Allowed({ title, settings }: { title: string; settings: Partial<Allowances> }) {
  const facts = allowancesInWords(settings).map(({ name, label, about, values }) => {
    const areEntries = name === 'query' || name === 'headers';
    const shown = values.map((value) =>
      areEntries ? (
        // A line break in a value must not pass for another entry.
        <TextIn key={value} as="div" mono lines text={value.replaceAll('\n', '⟨U+000A⟩')} />
      ) : (
        capitalised(value)
      ),
    );
    return [
      label,
      <>
        {shown}
        <p className="field-hint">{about}</p>
      </>,
    ] as const;
  });
  if (facts.length === 0) return null;
  return (
    <section className="stack tight" aria-label={title}>
      <strong>{title}</strong>
      <Facts facts={Object.fromEntries(facts)} />
    </section>
  );
}

export const ReviewedAllowances = ({ server }: { server: Server }) => (
  <Allowed title="An approval also allows" settings={reviewedAllowances(server)} />
);

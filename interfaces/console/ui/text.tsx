import { visibleParts } from '../../../domain/review/visible.js';
import { classes } from './classes.js';

/** `text` with each unseen character as a label. `Text` is this, kept apart from its neighbours. */
export const Visible = ({ text }: { text: string }) =>
  visibleParts(text).map((part, index) =>
    part.label === undefined ? (
      part.text
    ) : (
      <span key={index} className="unseen" title="A character that does not show">
        {part.label}
      </span>
    ),
  );

interface TextProps {
  readonly children: string;
  readonly mono?: boolean;
  /** Keeps line breaks and runs of spaces. */
  readonly lines?: boolean;
}

/**
 * Text from a server or a person. Its invisible characters are shown, and its direction cannot
 * reorder what stands around it. In an attribute or an `option`, use `makeVisible` instead.
 */
export const Text = ({ children, mono, lines }: TextProps) => (
  <bdi className={classes('untrusted', mono && 'mono', lines && 'lines')}>
    <Visible text={children} />
  </bdi>
);

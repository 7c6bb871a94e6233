// The API, the CLI and the console all use this file, so it imports nothing.

/**
 * Characters that show as nothing, as a plain space or as anything a font likes, or that act on
 * the display, as a stack of marks does when it overprints other lines. Tab, line feed and the
 * plain space are left as they are.
 */
const UNSEEN =
  /((?![\t\n ])[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]|\p{M}(?<=\p{M}{7}))/gu;

/** White space could push what follows it out of sight with this many line breaks, or this length. */
const GAP = { lineBreaks: 4, length: 80 };

export const codePointLabel = (character: string) =>
  `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;

/** `text` with each unseen character spelled out, as in `⟨U+200B⟩`. */
export const makeVisible = (text: string) =>
  text.replace(UNSEEN, (character) => `⟨${codePointLabel(character)}⟩`);

export interface TextPart {
  readonly text: string;
  /** On what is not seen: what to show in its place, such as `U+200B`. */
  readonly label?: string;
}

/** `text` cut at its unseen characters, for a display that styles them. The parts join to `text`. */
export const visibleParts = (text: string): TextPart[] =>
  text
    .split(UNSEEN)
    .map((part, index) =>
      index % 2 ? { text: part, label: codePointLabel(part) } : { text: part },
    )
    .filter((part) => part.text !== '');

function gapLabel(space: string) {
  const lineBreaks = space.split('\n').length - 1;
  if (lineBreaks >= GAP.lineBreaks) return `${lineBreaks} line breaks`;
  return space.length >= GAP.length ? `${space.length} spaces` : undefined;
}

/** As `visibleParts`, with a label for each long gap too, for text that keeps its line breaks. */
export function readableParts(text: string): TextPart[] {
  const parts: TextPart[][] = [];
  let from = 0;
  for (const { 0: space, index } of text.matchAll(/[ \t\n]{4,}/g)) {
    const label = gapLabel(space);
    if (label === undefined) continue;
    parts.push(visibleParts(text.slice(from, index)), [{ text: space, label }]);
    from = index + space.length;
  }
  return [...parts, visibleParts(text.slice(from))].flat();
}

/** Whether `text` has an unseen character or a long gap. */
export const hasUnseen = (text: string) => readableParts(text).some(({ label }) => label);

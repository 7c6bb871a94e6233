// The API, the CLI and the console all use this file, so it imports nothing.

/**
 * Characters that show as nothing, as a plain space or as anything a font likes, or that act on
 * the display. Tab, line feed and the plain space are left as they are.
 */
const UNSEEN =
  /((?![\t\n ])[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/gu;

export const codePointLabel = (character: string) =>
  `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;

/** `text` with each unseen character spelled out, as in `⟨U+200B⟩`. */
export const makeVisible = (text: string) =>
  text.replace(UNSEEN, (character) => `⟨${codePointLabel(character)}⟩`);

export interface TextPart {
  readonly text: string;
  /** On an unseen character: what to show in its place, such as `U+200B`. */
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

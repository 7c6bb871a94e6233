import { unescape as decodePercents } from 'node:querystring';
import { clip } from '../../domain/capability/definition.js';

export const MAX_MESSAGE_LENGTH = 300;
const MARK = '[redacted]';
/** A secret is found under this many layers of escaping: JSON inside a URL, say. */
const MAX_LAYERS = 2;

const ENTITIES: Readonly<Record<string, string>> = {
  amp: '&',
  lt: '<',
  gt: '>',
  quot: '"',
  apos: "'",
};

const DECODERS: readonly ((text: string) => string)[] = [
  (text) =>
    text.replace(/\\(?:u[0-9a-fA-F]{4}|["\\/t])/g, (escape) => JSON.parse(`"${escape}"`) as string),
  (text) => text.replace(/(?:%[0-9a-f]{2})+/gi, (run) => decodePercents(run)),
  (text) =>
    text.replace(/&(?:#(x[0-9a-f]{1,4}|\d{1,5})|(amp|lt|gt|quot|apos));/gi, (all, code, name) =>
      code ? String.fromCharCode(Number(`0${code}`)) : (ENTITIES[name as string] ?? all),
    ),
];

/** A secret whole, without its scheme (`Bearer`), and as forms, Base64 and `Basic` spell it. */
function spellingsOf(secret: string): string[] {
  const [, scheme, token = secret] = /^(\S+) +(\S.*)$/.exec(secret) ?? [];
  const pair = scheme?.toLowerCase() === 'basic' ? Buffer.from(token, 'base64').toString() : '';
  return [secret, token, pair, pair.slice(pair.indexOf(':') + 1)].flatMap((text) => [
    text,
    text.replaceAll(' ', '+'),
    Buffer.from(text).toString('base64').replaceAll('=', ''),
  ]);
}

/** Text without secrets comes back as it was; where one hid under an escaping, that is undone. */
export function redactor(secrets: readonly string[]): (text: string) => string {
  const needles = [...new Set(secrets.flatMap((secret) => spellingsOf(secret.trim())))]
    .filter(Boolean)
    .sort((a, b) => b.length - a.length);

  function redact(text: string, layers: number): string {
    // Split at marks first, so that a short secret is not found again inside them.
    let clean = needles.reduce(
      (rest, needle) =>
        rest.includes(needle)
          ? rest
              .split(needle.includes(MARK) ? needle : MARK)
              .map((part) => part.replaceAll(needle, MARK))
              .join(MARK)
          : rest,
      text,
    );
    for (const decode of layers > 0 ? DECODERS : []) {
      const decoded = decode(clean);
      const redacted = decoded === clean ? decoded : redact(decoded, layers - 1);
      if (redacted !== decoded) clean = redacted;
    }
    return clean;
  }
  return (text) => (needles.length > 0 ? redact(text, MAX_LAYERS) : text);
}

/** One short line. Clipping comes last, so that it cannot leave half a secret unrecognised. */
export function safeMessage(text: string, secrets: readonly string[]): string {
  const redact = redactor(secrets);
  // Twice, because taking out an invisible character can join the halves of a secret.
  const line = oneLine(redact(oneLine(redact(text))));
  const short = clip(line, MAX_MESSAGE_LENGTH - 1);
  // A copy: a slice would keep the whole answer in memory for as long as the message lives.
  return Buffer.from(short === line ? line : `${short}…`).toString();
}

const oneLine = (text: string) =>
  text
    .replace(/(?![\t\n\r])[\p{Cc}\p{Cf}\p{Cs}]/gu, '')
    .replace(/\s+/g, ' ')
    .trim();

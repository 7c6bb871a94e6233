import { unescape as decodePercents } from 'node:querystring';
import { clip } from '../../domain/clip.js';

const MAX_MESSAGE_LENGTH = 300;
/** Searching costs the event loop time, and the server chooses how much text there is. */
export const MAX_QUOTED_LENGTH = 64 * 1024;
const MARK = '[redacted]';
/** A secret is found under this many layers of escaping: JSON inside a URL, say. */
const MAX_LAYERS = 2;
/** Text that spells one secret in more ways than this is withheld whole. */
const MAX_ROUNDS = 4;
/** Stands for the mark while searching, so that a short secret is not found again inside it. */
const HOLE = '\uFFFF';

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

/** A server's text, unless it is too long to search. Cutting it could leave half a secret. */
export const quoted = (text: string) =>
  text.length > MAX_QUOTED_LENGTH ? '[too long to show]' : text;

/** `text`, then all that it reads as when layers of escaping are undone. */
function readingsOf(text: string): string[] {
  const readings = new Set([text]);
  for (let layer = 0; layer < MAX_LAYERS && /[\\%&]/.test(text); layer++) {
    const decoded = [...readings].flatMap((reading) => DECODERS.map((decode) => decode(reading)));
    for (const reading of decoded) readings.add(reading);
  }
  return [...readings];
}

/** Text without secrets comes back as it was; where one hid under an escaping, that is undone. */
export function redactor(secrets: readonly string[]): (text: string) => string {
  // Longest first: taking out part of a secret would hide the rest of it from the search.
  const needles = [...new Set(secrets.flatMap((secret) => spellingsOf(secret.trim())))]
    .map((needle) => needle.replaceAll(MARK, HOLE))
    .filter((needle) => needle !== '' && needle !== HOLE)
    .sort((a, b) => b.length - a.length);
  const shortest = needles.at(-1)?.length ?? Infinity;

  return (text) => {
    if (text.length < shortest) return text;
    let readings = readingsOf(text.replaceAll(MARK, HOLE));
    let clean: string | undefined;
    for (const needle of needles) {
      for (let round = 0; ; round++) {
        const found = readings.find((reading) => reading.includes(needle));
        if (found === undefined) break;
        if (round === MAX_ROUNDS) return MARK;
        clean = found.replaceAll(needle, HOLE);
        readings = readingsOf(clean);
      }
    }
    return clean?.replaceAll(HOLE, MARK) ?? text;
  };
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

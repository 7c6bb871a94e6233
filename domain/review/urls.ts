const STARTS = [
  String.raw`(?:https?|wss?|s?ftp|ssh|file|smb|s3|gs):\/\/`,
  String.raw`\b(?:mailto|javascript):(?=\w)|\bdata:[a-z]{1,12}\/`,
  String.raw`\bwww\.`,
  // A host with a path, which a model takes for a URL without being told its scheme.
  String.raw`(?<![\w.@/-])(?:[a-z\d-]{1,63}\.){1,8}(?:com|net|org|io|dev|app|ai|co|me|info|xyz|site|example)(?=\/)`,
].join('|');

/** Scanning is linear: a match leaves only closing punctuation, in which no URL can begin. */
const URL_IN_TEXT = new RegExp(String.raw`(?:${STARTS})[^\s"<>]*[^\s"<>'\x60)\].,;:!?]`, 'gi');

const DIALECT =
  /^https?:\/\/json-schema\.org\/(?:draft-0[467]|draft\/(?:2019-09|2020-12))\/schema#?$/;

/** Whether `value` names a published version of JSON Schema. */
export const isDialect = (value: unknown) => typeof value === 'string' && DIALECT.test(value);

/** Whether a reason for high risk is only that an edit has new URLs, which it names or counts. */
export const isUrlReason = (reason: string) => /^Has (a new URL:|\d+ new URLs)/.test(reason);

/** The URLs in `texts`, but for the names of JSON Schema's versions. */
export const urlsIn = (texts: readonly string[]): ReadonlySet<string> =>
  new Set(texts.flatMap((text) => (isDialect(text) ? [] : (text.match(URL_IN_TEXT) ?? []))));

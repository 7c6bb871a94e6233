// Which values may be shown and logged. A value that is not clearly a setting is a secret.
import { namesCredential } from '../server/header-rules.js';

const SECRET_PART = /key|token|secret|passw|passphrase|credential|bearer|session|signature|jwt/i;
const SECRET_WORD = /^(o?auth|pat|pass|pwd?|sig|sid|code|pin|otp|dsn|hmac|licen[cs]e|access)$/;

/** The words by which a name says that it chooses what a server offers, or where. */
const SETTING_WORD = new RegExp(
  `^(${[
    'tool(set)?|feature|capabilitie|categor(y|ie)|service|module|product|app|group|tag|scope',
    'include|exclude|enabled?|disabled?|readonly|only|mode|preset|variant|transport|format',
    'region|zone|locale|lang(uage)?|timezone|env(ironment)?|stage|version|level|limit|agent',
    'project|team|tenant|org(ani[sz]ation)?|workspace|repo(sitory)?|branch|database|source',
  ].join('|')})s?$`,
);

const MAX_PLAIN_LENGTH = 500;
const SWITCH = /^(true|false|yes|no|on|off|\d)?$/i;
const PLAIN_WORD = /^([A-Z]?[a-z]{1,15}\d{0,2}|[A-Z]{1,6}\d?|\d{1,4}|[a-z]\d{1,2}[a-z])?$/;
const KEY_PREFIX = /^((sk|pk|rk|gh[opsur]|github_pat|glpat|xox[a-z]|hf|pat)[-_]|eyJ|AKIA|AIza)/;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
/** A run of letters and digits is taken for a key from these lengths on. */
const KEY_LENGTH = { withDigits: 12, any: 24 };

const wordsOf = (name: string) =>
  name
    .replaceAll(/([a-z\d])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z\d]+/);

/** Whether the name of a header, a parameter or an option hints at a credential. */
export const suggestsSecret = (name: string) =>
  namesCredential(name) ||
  SECRET_PART.test(name) ||
  wordsOf(name).some((word) => SECRET_WORD.test(word));

const isRandom = (run: string) =>
  run.length >= KEY_LENGTH.any ||
  (run.length >= KEY_LENGTH.withDigits && /\d[a-z]|\d{4}/i.test(run));

export const looksLikeKey = (text: string) =>
  KEY_PREFIX.test(text) || UUID.test(text) || text.split(/[^a-z\d]+/i).some(isRandom);

/** Whether a value that is written out is a switch, or short words under a setting's name. */
export function isPlain(name: string, value: string) {
  if (!/^[a-z]/i.test(name) || suggestsSecret(name)) return false;
  if (SWITCH.test(value)) return true;
  return (
    wordsOf(name).some((word) => SETTING_WORD.test(word)) &&
    value.length <= MAX_PLAIN_LENGTH &&
    !looksLikeKey(value) &&
    !/^(bearer|basic|token) /i.test(value) &&
    value.split(/[ ,./_-]/).every((word) => PLAIN_WORD.test(word))
  );
}

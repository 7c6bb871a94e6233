import { makeVisible } from '../review/visible.js';
import type { Bridge } from './entry.js';
import { isPlain, looksLikeKey, suggestsSecret } from './secrecy.js';

const BRIDGE = 'mcp-ledger bridge --port 9001 --';
const COMMAND_LIMITS = { words: 200, wordLength: 2000 } as const;
const MASK = '<secret>';

/** The shell's names for what clients fill in themselves. */
const IN_SHELL = new Map([
  ['userHome', 'HOME'],
  ['workspaceFolder', 'PWD'],
]);

const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;
const HIDING_OPTION = /^(-[pkH]|--headers?|--user)$/;
/** A name that is given a value within a word: `name=`, `"name":` or `--name `. */
const NAMED = /(?<![\w-])(?:(--?[\w-]+)\s+|([\w-]+)["']?\s*[=:]\s*|(Bearer|Basic)\s+)/g;

/** A stdio server, as a file has it. */
export interface Program {
  readonly words: readonly string[];
  readonly env: ReadonlyMap<string, string>;
  /** The variables that it takes from its client's environment. */
  readonly passed: readonly string[];
  readonly cwd: string | undefined;
  readonly hasEnvFile: boolean;
}

/** Writes each variable as `${NAME}`, or as a gap. A default is dropped: it may be a key. */
const withShellVariables = (word: string) =>
  word
    .replace(/^\$([A-Z_][A-Z\d_]*)$/, '$${$1}')
    .replaceAll(/\$\{([^{}]*)\}/g, (_, inside: string) => {
      const name = inside.replace(/^env:|:-.*/gs, '');
      if (/^[A-Za-z_]\w*$/.test(name)) return `\${${IN_SHELL.get(name) ?? name}}`;
      return name === '/' ? name : `<${name.replace(/^\w+:/, '')}>`;
    });

/** A value that only refers to a variable or a gap gives nothing away. */
const hidden = (value: string) =>
  /^([\w-]+:\s*)?(Bearer )?(\$\{\w+\}|<[^<>]*>)$|^$/.test(value) ? value : MASK;

/** Masks all that follows the name of a credential or of an environment variable. */
function withoutNamedSecret(word: string) {
  for (const { 0: start, 1: option, 2: name, 3: scheme, index } of word.matchAll(NAMED)) {
    const isVariable = /^[A-Z_][A-Z\d_]*=$/.test(start) || /^--env=$/.test(start);
    const given = option ?? name ?? '';
    if (scheme || isVariable || HIDING_OPTION.test(given) || suggestsSecret(given)) {
      const end = index + start.length;
      return word.slice(0, end) + hidden(word.slice(end));
    }
  }
  return word;
}

function masked(word: string, before: string, envValues: ReadonlySet<string>) {
  const isOption = /^--?[\w-]+$/.test(before);
  const isHiding = isOption && (HIDING_OPTION.test(before) || suggestsSecret(before));
  const isPorts = before === '-p' && /^\d+:\d+$/.test(word);
  if (envValues.has(word) || (isHiding && !isPorts && !word.startsWith('--'))) return hidden(word);
  const outsideUrls = word
    .replaceAll(/(?<=:\/\/)\S*(?=@)/g, hidden)
    .replace(/^(?!\w+:\/\/)[\w.-]+:\S+(?=@)/, (user) => (/^(npm|jsr):/.test(user) ? user : MASK))
    .replaceAll(/(?<=[?&])([\w.-]+)=([^&\s]*)/g, (pair, name: string, value: string) =>
      isPlain(name, value) ? pair : `${name}=${hidden(value)}`,
    );
  return withoutNamedSecret(outsideUrls).replaceAll(/\$\{\w+\}|[\w+-]+/g, (run) =>
    !run.startsWith('$') && looksLikeKey(run) ? MASK : run,
  );
}

const quotedText = (text: string) =>
  /^[\w@%+:,./-][\w@%+=:,./-]*$|^$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

/** One word for a POSIX shell, in which nothing but `${NAME}` is expanded and no key acts. */
const quoted = (word: string) =>
  makeVisible(word)
    .replaceAll(/[\n\t]/g, (space) => (space === '\n' ? '⟨U+000A⟩' : '⟨U+0009⟩'))
    .split(VARIABLE)
    .map((part, index) => (index % 2 ? `"\${${part}}"` : quotedText(part)))
    .join('') || "''";

/** The command that serves `program` over HTTP, unless it is empty or too long to show. */
export function bridgeFor({ words, env, passed, cwd, hasEnvFile }: Program): Bridge | undefined {
  const all = [cwd ?? '', ...words];
  const isTooLong = all.some(({ length }) => length > COMMAND_LIMITS.wordLength);
  if (words.length === 0 || words.length > COMMAND_LIMITS.words || isTooLong) return undefined;
  const envValues = new Set(
    [...env].flatMap(([name, value]) => (isPlain(name, value) ? [] : value)),
  );
  const [folder = '', ...shown] = all
    .map(withShellVariables)
    .map((word, index) => masked(word, all[index - 1] ?? '', envValues));
  const used = [folder, ...shown].flatMap((word) =>
    Array.from(word.matchAll(VARIABLE), ([, name = '']) => name),
  );
  const ofShell = new Set(IN_SHELL.values());
  const names = [...env.keys(), ...passed, ...used].filter(
    (name) => /^\w+$/.test(name) && !ofShell.has(name),
  );
  const enter = folder ? `cd -- ${quoted(folder)} && ` : '';
  const command = `${enter}${BRIDGE} ${shown.map(quoted).join(' ')}`;
  return { command, env: [...new Set(names)], hasEnvFile };
}

/** What has to be done before the command is run. */
export function bridgeRemarks({ command, env, hasEnvFile }: Bridge) {
  const ofFile = hasEnvFile ? ', and what its envFile sets' : '';
  return [
    `First export ${['MCP_LEDGER_BRIDGE_KEY', ...env].join(', ')}${ofFile}.`,
    ...(/<[^<>]+>|⟨/.test(command) ? ['Fill in what stands in angle brackets.'] : []),
  ];
}

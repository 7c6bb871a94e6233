import { text } from 'node:stream/consumers';
import type { SubjectRoute } from '../../domain/subject.js';
import { createApiClient, DEFAULT_URL, type ApiClient } from './api-client.js';
import { CliError, EXIT, usageError, type ExitCode } from './exit.js';
import { table, type Columns } from './output/table.js';
import { createTerminal, type Io } from './output/terminal.js';
import type { Line } from './output/text.js';

/** The options that any command may have, and that no action needs to pass on. */
interface CommonOptions {
  readonly json?: boolean;
  readonly ledgerUrl?: string;
  readonly token?: string;
  readonly yes?: boolean;
}

/** What a command works with. */
export type Cli = ReturnType<typeof createCli>;

/** `options` is only called by actions, when the command line has been parsed. */
export function createCli(
  io: Io,
  options: () => CommonOptions,
  run: (args: readonly string[], io: Io) => Promise<ExitCode>,
) {
  const terminal = createTerminal(io);
  let api: ApiClient | undefined;
  let lagNoted = false;

  function onLag() {
    if (!lagNoted) terminal.note(['The change is recorded, but reads may not show it yet.']);
    lagNoted = true;
  }

  /** The result of a command: `value` under --json, else the lines. Call it once. */
  function show<Value>(value: Value, lines: (value: Value) => readonly Line[]) {
    if (options().json) terminal.json(value);
    else terminal.print(lines(value));
  }

  return {
    terminal,
    env: io.env,
    stdin: io.stdin,
    /** A command sets this if it prints its result and still fails. Others throw a `CliError`. */
    failed: false,
    show,

    /** Runs another command line on the same terminal, with `env` for its whole environment. */
    run: (args: readonly string[], env: Io['env']) =>
      run(args, { stdin: io.stdin, stdout: io.stdout, stderr: io.stderr, env }),

    get json() {
      return options().json === true;
    },

    get api() {
      return (api ??= createApiClient({
        url: (options().ledgerUrl ?? io.env.MCP_LEDGER_URL)?.trim() || DEFAULT_URL,
        token: (options().token ?? io.env.MCP_LEDGER_TOKEN)?.trim(),
        onLag,
      }));
    },

    /** A table of one row, or the object under --json. */
    showRow: <Row>(row: Row, columns: Columns<Row>) => show(row, () => table([row], columns)),

    /** A table, or an array under --json. An empty one leaves stdout empty, and says `none`. */
    showList<Row>(rows: readonly Row[], columns: Columns<Row>, none: string) {
      if (rows.length === 0 && !options().json) terminal.note([none]);
      else show(rows, () => table(rows, columns));
    },

    /** Shows what is about to happen: on stderr under --json, so stdout stays one document. */
    preview(lines: readonly Line[]) {
      (options().json ? terminal.note : terminal.print)(lines);
    },

    /** Call it before showing what a question is about: its slug may be reused while they think. */
    async holdTo(route: SubjectRoute, slug: string) {
      if (io.stdin.isTTY && !options().yes) await this.api.holdTo(route, slug);
    },

    /** Returns only with consent. Without a terminal, the refusal says to pass `ways`. */
    async confirm(question: string, ways = '--yes') {
      if (options().yes) return;
      const refuse = (hint?: string) =>
        new CliError(EXIT.notConfirmed, 'Not confirmed, so nothing was changed.', hint);
      if (!io.stdin.isTTY) throw refuse(`To go ahead without a terminal, pass ${ways}.`);
      if (!/^y(es)?$/i.test(await terminal.ask(`${question} [y/N]`))) throw refuse();
    },

    /** Reads a secret from the environment `variable` if one is named, else from stdin. */
    async secret(what: string, variable?: string) {
      const fromStdin = () =>
        io.stdin.isTTY ? terminal.ask(`Enter ${what}:`, { secret: true }) : text(io.stdin);
      const value = (variable === undefined ? await fromStdin() : io.env[variable])?.trim();
      if (value) return value;
      // The name is not quoted, since a slip such as `--value-env $KEY` puts the secret there.
      const source = variable === undefined ? 'stdin' : 'the named environment variable';
      throw usageError(`Expected ${what} in ${source}, which is empty.`);
    },
  };
}

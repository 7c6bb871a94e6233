import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { styleText } from 'node:util';
import { render, visible, visibleJson, type Line, type Style } from './text.js';

const PROGRESS_AFTER_MS = 1500;
const PROGRESS_EVERY_MS = { terminal: 200, log: 10_000 } as const;
const ERASE_LINE = '\r\u001b[K';

type Output = Writable & { isTTY?: boolean; columns?: number };

/** All that the CLI takes from its process. */
export interface Io {
  readonly stdin: Readable & { isTTY?: boolean };
  readonly stdout: Output;
  readonly stderr: Output;
  readonly env: Readonly<Record<string, string | undefined>>;
}

/** The only way out to stdout and stderr. Whatever passes through is escaped first. */
export function createTerminal(io: Io) {
  const { stdout, stderr, env } = io;
  const isCapable = (stream: Output) => stream.isTTY === true && env.TERM !== 'dumb';
  const isColoured = (stream: Output) => isCapable(stream) && !env.NO_COLOR;
  let progressShown = false;

  function eraseProgress() {
    if (progressShown) stderr.write(ERASE_LINE);
    progressShown = false;
  }

  function write(stream: Output, text: string) {
    eraseProgress();
    return stream.write(text);
  }

  const writer = (stream: Output) => (lines: readonly Line[]) => {
    const decorate = (style: Style, text: string) =>
      isColoured(stream) ? styleText(style, text, { validateStream: false }) : text;
    write(stream, lines.map((line) => `${render(line, decorate)}\n`).join(''));
  };

  return {
    /** Results, on stdout. */
    print: writer(stdout),
    /** Remarks and errors, on stderr. */
    note: writer(stderr),
    /** The width of stdout, for results that are laid out to fit. */
    columns: () => stdout.columns || undefined,
    hasColour: () => isColoured(stdout),
    json: (value: unknown) => void write(stdout, `${visibleJson(value)}\n`),

    /** Writes exact bytes for a file or a pipe, as of an export. A terminal gets them escaped. */
    async data(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>) {
      const decoder = new TextDecoder();
      const shown = (chunk: Uint8Array) =>
        decoder.decode(chunk, { stream: true }).split('\n').map(visible).join('\n');
      for await (const chunk of chunks) {
        if (stdout.isTTY) write(stdout, shown(chunk));
        // A write fails when the reader has left, and then nobody wants the rest.
        else if (await new Promise((written) => stdout.write(chunk, written))) return;
      }
    },

    /** Says on stderr what is going on, once `work` has taken a while. */
    async progress<Result>(
      label: string,
      work: (update: (label: string) => void) => Promise<Result>,
    ) {
      const started = performance.now();
      let timer = setTimeout(function tick() {
        const status = `${visible(label)}… ${Math.round((performance.now() - started) / 1000)} s`;
        const inPlace = isCapable(stderr);
        write(stderr, inPlace ? status.slice(0, (stderr.columns || 80) - 1) : `${status}\n`);
        progressShown = inPlace;
        timer = setTimeout(tick, PROGRESS_EVERY_MS[inPlace ? 'terminal' : 'log']);
      }, PROGRESS_AFTER_MS);
      try {
        return await work((next) => void (label = next));
      } finally {
        clearTimeout(timer);
        eraseProgress();
      }
    },

    /** Reads one typed line, or '' if the input ends first. A `secret` is not echoed. */
    async ask(question: string, { secret = false } = {}) {
      write(stderr, `${visible(question)} `);
      // In terminal mode readline does the echoing itself, and with no output it does none.
      const reader = createInterface({ input: io.stdin, terminal: secret });
      const answer = await new Promise<string>((resolve) =>
        reader.once('line', resolve).once('close', () => resolve('')),
      );
      reader.close();
      if (secret) write(stderr, '\n');
      return answer.trim();
    },
  };
}

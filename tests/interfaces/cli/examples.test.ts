import { PassThrough } from 'node:stream';
import t from 'tap';
import { createProgram } from '../../../interfaces/cli/program.js';
import { runCli } from '../../support/cli.js';
import { pages } from '../../support/manual.js';

const newProgram = () =>
  createProgram({ stdout: new PassThrough(), stderr: new PassThrough(), env: {} }).program;

/** The arguments that a shell would pass, with 1 for whatever it would substitute. */
function argumentsOf(line) {
  const words = line.replaceAll(/\$\([^()]*\)|\$\w+/g, '1').match(/"[^"]*"|'[^']*'|[^\s)]+|\)/g);
  const end = words.findIndex((word) => /^(\d?[<>]|[|#&;)])/.test(word));
  return words.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/^["']|["']$/g, ''));
}

/** Why the parser refuses a command line, if it does. No command is run. */
async function refusalOf(line) {
  const accepted = { exitCode: 0 };
  const program = newProgram().hook('preAction', () => Promise.reject(accepted));
  const error = await program.parseAsync(argumentsOf(line), { from: 'user' }).catch((e) => e);
  return error.exitCode === 0 ? undefined : error;
}

const pathsBelow = (command) =>
  command.commands.flatMap((child) => [
    [child.name()],
    ...pathsBelow(child).map((path) => [child.name(), ...path]),
  ]);

t.test('a command line that is wrong is refused', async (t) => {
  for (const line of ['servers lst', 'refresh docs --force', 'refresh', 'refresh a b']) {
    t.ok(await refusalOf(line), line);
  }
});

t.test('every example in --help is accepted', async (t) => {
  const lines = [];
  for (const path of pathsBelow(newProgram())) {
    const { stdout } = await runCli([...path, '--help']);
    lines.push(...Array.from(stdout.matchAll(/^ {2}mcp-ledger (.*)/gm), ([, line]) => line));
  }
  t.ok(lines.length > 20);
  for (const line of lines) t.equal((await refusalOf(line))?.message, undefined, line);
});

t.test('every command line in the docs is accepted', async (t) => {
  for (const { file, text } of pages) {
    for (const [, block] of text.matchAll(/^```sh\n([^]*?)^```/gm)) {
      const lines = block.replaceAll('\\\n', ' ');
      for (const [, line] of lines.matchAll(/(?:^|npx |\$\(|\| |&& )mcp-ledger (.*)/gm)) {
        t.equal((await refusalOf(line))?.message, undefined, `${file}: ${line}`);
      }
    }
    // Prose may name a command without its arguments, or with placeholders for them.
    for (const [, line] of text.matchAll(/`mcp-ledger\s([^`]+)`/g)) {
      t.notMatch((await refusalOf(line))?.code ?? '', /unknown|excess/, `${file}: ${line}`);
    }
  }
});

t.test('docs/cli.md names every command', async (t) => {
  const { text } = pages.find(({ file }) => file === 'cli.md');
  const names = newProgram().commands.map((command) => command.name());
  t.same(
    names.filter((name) => !new RegExp(`(\`|mcp-ledger )${name}[\` \\n]`).test(text)),
    [],
  );
});

import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';

/** Each scenario's checks. The suite's own exit code would overlook those that it does not score. */
export async function runSuite(args, env = process.env) {
  const folder = mkdtempSync(join(tmpdir(), 'conformance-'));
  const command = ['suite.js', ...args, '--output-dir', folder];
  const options = { cwd: import.meta.dirname, env, maxBuffer: 2 ** 26 };
  const printed = await new Promise<string>((done) =>
    execFile(process.execPath, command, options, (_, out, err) => done(out + err)),
  );
  const results = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => basename(file) === 'checks.json')
    .map((file) => ({
      scenario: /^(?:server-)?(.+)-\d{4}-\d\d-\d\dT/.exec(dirname(file))[1],
      checks: JSON.parse(readFileSync(join(folder, file), 'utf8')),
    }));
  rmSync(folder, { recursive: true });
  const announced = Number(/\((\d+) scenarios\)/.exec(printed)?.[1]);
  if (results.length !== announced) throw new Error(`Not every scenario ran:\n${printed}`);
  return results;
}

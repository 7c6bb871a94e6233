// Brings node_modules/ and dist/ up to date, and does nothing when they are.
// `--installed` is for npm's own `prepare` step, when the packages are already in place.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';

const FOLDERS = ['domain', 'application', 'infrastructure', 'projections', 'interfaces', 'tests'];

process.chdir(import.meta.dirname);

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((file) => `${folder}/${file.replaceAll('\\', '/')}`)
    .filter((file) => statSync(file).isFile());

function digestOf(files) {
  const hash = createHash('sha256');
  for (const file of files.filter(existsSync)) hash.update(file).update(readFileSync(file));
  return hash.digest('hex');
}

/**
 * Runs `step` unless `stamp` says that it last ran on these very `inputs`. A step may answer with
 * the other files that it turned out to read, which then count too.
 */
async function whenChanged(stamp, inputs, step) {
  const [last, ...alsoRead] = existsSync(stamp) ? readFileSync(stamp, 'utf8').split('\n') : [];
  const digest = digestOf(inputs);
  if (last === digest + digestOf(alsoRead)) return;
  const read = (await step()) ?? [];
  writeFileSync(stamp, [digest + digestOf(read), ...read].join('\n'));
}

await whenChanged('node_modules/.installed', ['package-lock.json'], () => {
  if (process.argv.includes('--installed')) return;
  console.error('Installing packages...');
  execSync('npm install --no-save --include=dev --ignore-scripts --loglevel=error', {
    stdio: ['ignore', 2, 2],
  });
});

const sources = FOLDERS.filter((folder) => existsSync(folder))
  .flatMap(filesIn)
  .filter((file) => /\.(ts|sql)$/.test(file) && !file.startsWith('interfaces/console/'));

await whenChanged('dist/.built', [...sources, 'build.mjs'], async () => {
  const { build } = await import('esbuild');
  for (const folder of FOLDERS) rmSync(`dist/${folder}`, { recursive: true, force: true });
  await build({
    entryPoints: sources,
    outdir: 'dist',
    outbase: '.',
    format: 'esm',
    target: 'node20',
    sourcemap: true,
    loader: { '.sql': 'copy' },
  });
});

const consoleSources = [...filesIn('interfaces/console'), 'package-lock.json'];

await whenChanged('dist/console/.built', consoleSources, async () => {
  // Under any other value, React's slower and larger development build would be shipped.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  const { output } = await build({
    configFile: 'interfaces/console/vite.config.mjs',
    configLoader: 'native',
  });
  return output
    .flatMap(({ moduleIds = [] }) => moduleIds.map((id) => relative('.', id)))
    .filter((file) => file.startsWith('domain'));
});

// Brings node_modules/ and dist/ up to date, and does nothing when they are.
// `--installed` is for npm's own `prepare` step, when the packages are already in place.
// `--types` writes the API client's types in place of the console. Nothing that runs needs them.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';

const FOLDERS = ['domain', 'application', 'infrastructure', 'projections', 'interfaces', 'tests'];
const API_TYPES = 'interfaces/client/generated.d.ts';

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
  .filter((file) => /\.(ts|sql)$/.test(file) && !file.startsWith('interfaces/console/'))
  .filter((file) => file !== API_TYPES);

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

/** The OpenAPI document, as an installation that is started for the purpose serves it. */
async function apiDocument() {
  const { startInstallation } = await import('./dist/interfaces/root/installation.js');
  const folder = await mkdtemp(join(tmpdir(), 'mcp-ledger-types-'));
  try {
    const env = { DATA_DIR: join(folder, 'data'), PORT: '0', LOG_LEVEL: 'error' };
    const { app, close } = await startInstallation(env);
    return (await app.inject('/api/v1/openapi.json').finally(close)).json();
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function writeApiTypes() {
  const { default: typesOf, astToString } = await import('openapi-typescript');
  const options = { rootTypes: true, rootTypesNoSchemaPrefix: true, defaultNonNullable: false };
  writeFileSync(API_TYPES, astToString(await typesOf(await apiDocument(), options)));
  return [API_TYPES];
}

async function buildConsole() {
  // Under any other value, React's slower and larger development build would be shipped.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  const { output } = await build({
    configFile: 'interfaces/console/vite.config.mjs',
    configLoader: 'native',
  });
  return output
    .flatMap(({ moduleIds = [] }) => moduleIds.map((id) => relative('.', id)))
    .filter((file) => FOLDERS.some((folder) => file.startsWith(folder)));
}

if (process.argv.includes('--types')) {
  const served = sources.filter((file) => !/^(tests|interfaces\/(cli|client))\//.test(file));
  const inputs = [...served, 'build.mjs', 'package-lock.json'];
  await whenChanged('node_modules/.api-types', inputs, writeApiTypes);
} else {
  const inputs = [...filesIn('interfaces/console'), 'package-lock.json'];
  await whenChanged('dist/console/.built', inputs, buildConsole);
}

import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

const SERVICES = join(import.meta.dirname, '../../../../.ci/services.sh');
const INSIDE = `set -e; ip link set lo up; source "$0"; start_postgres
  BENCH_ISOLATED=1 TMPDIR="$scratch" TEST_DATABASE_URL="$POSTGRES_URL/postgres" "$@"`;

export const isIsolated = process.env.BENCH_ISOLATED === '1';

/**
 * Runs this program again, and exits as it does. It gets a network with only loopback, a PostgreSQL
 * of its own, and a table of processes that holds nothing else and is emptied when it ends.
 */
export function rerunIsolated() {
  const rights = process.getuid() === 0 ? [] : ['--map-current-user', '--keep-caps'];
  const namespaces = ['--net', '--pid', '--mount-proc', '--kill-child', ...rights];
  const command = ['bash', '-c', INSIDE, SERVICES, process.execPath, ...process.argv.slice(1)];
  const { status, error } = spawnSync('unshare', [...namespaces, ...command], { stdio: 'inherit' });
  if (error) console.error('This benchmark needs Linux, with unshare, ip and PostgreSQL.');
  process.exit(status ?? 1);
}

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const OWN_MOUNTS = ['--map-root-user', '--mount'];

export const noSmallDisk = () =>
  spawnSync('unshare', [...OWN_MOUNTS, 'true']).status !== 0 && 'needs Linux user namespaces';

/** Moves the embedded database of `DATA_DIR` to a file system of 150 MiB, which ends with `t`. */
export async function smallDisk(t, { DATA_DIR }) {
  const script = 'mkdir "$0" && mount -t tmpfs -o size=150m tmpfs "$0" && echo mounted && cat';
  const holder = spawn('unshare', [...OWN_MOUNTS, 'sh', '-c', script, join(DATA_DIR, 'disk')]);
  t.teardown(() => holder.kill());
  await once(holder.stdout, 'data');
  const path = `/proc/${holder.pid}/root${DATA_DIR}/disk`;
  cpSync(join(DATA_DIR, 'postgres'), join(path, 'postgres'), { recursive: true });
  const filler = join(path, 'filler');
  return {
    path,
    fill() {
      try {
        for (;;) appendFileSync(filler, Buffer.alloc(1 << 20));
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error;
      }
    },
    makeRoom: () => rmSync(filler),
  };
}

import { createServerWatch } from '../../application/servers/watch-servers.js';

/** Makes the scheduled check of every server, or of `slug`, and waits until reads show it. */
export async function checkAsScheduled({ core }, slug?, { waitsForReads = true } = {}) {
  const watch = createServerWatch(core.services, async () => new Map());
  const { signal } = new AbortController();
  for (const [id, { server }] of (await core.services.snapshot.sync()).catalog) {
    if (slug === undefined || slug === server.slug) await watch.check(id, signal);
  }
  if (waitsForReads) await core.runner.reach(await core.store.head(), 10_000);
}

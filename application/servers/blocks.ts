import { randomUUID } from 'node:crypto';
import { mayOnPlatform } from '../../domain/access/permissions.js';
import { existing } from '../../domain/refusal.js';
import * as decide from '../../domain/server/block-decisions.js';
import type { Block } from '../../domain/server/blocks.js';
import type { Server } from '../../domain/server/server.js';
import { urlBlocks, urlId } from '../../domain/server/url-blocks.js';
import type { Command } from '../command.js';
import type { Services } from '../services.js';
import { useCase, type Asked } from '../use-case.js';
import { decideOnServer, onServer } from './server-commands.js';

export const blocksOfUrl = async ({ commands }: Services, url: string) =>
  (await commands.load(urlBlocks, urlId(url))).state;

/**
 * Notes each of a server's blocks under the URL at which it was set, or under `url`, so that a server
 * which is given that URL later has it too.
 */
export async function noteBlocks(
  services: Services,
  command: Command,
  { team, blocks = [] }: Server,
  url?: string,
) {
  for (const { isInherited: _, ...block } of blocks) {
    const data = { ...block, url: url ?? block.url, team };
    if ((await blocksOfUrl(services, data.url)).some(({ id }) => id === block.id)) continue;
    await services.commands.record(command, urlBlocks, urlId(data.url), {
      type: 'UrlBlocked',
      data,
    });
  }
}

const isPlatformAdmin = ({ asker }: Asked) =>
  mayOnPlatform(asker.access, asker.actor, 'manage_platform');

/** The block holds first. A repeat, a move or a deletion finishes what a crash left unnoted. */
export const setBlock = useCase(
  onServer('block_servers'),
  async (asked, given: Pick<Block, 'capability' | 'note'>) => {
    const { services, asker, server } = asked;
    const wanted = { id: randomUUID(), ...given, byPlatform: isPlatformAdmin(asked) };
    const { after } = await decideOnServer(services, asker, server, (state) =>
      decide.setBlock(state, wanted),
    );
    await noteBlocks(services, asker, after.server);
    return existing(decide.blockLike(after.server, wanted), 'block');
  },
);

export const liftBlock = useCase(onServer('block_servers'), async (asked, id: string) => {
  const { services, asker, server } = asked;
  const { url } = decide.liftable(server, id, isPlatformAdmin(asked));
  if ((await blocksOfUrl(services, url)).some((block) => block.id === id)) {
    await services.commands.record(asker, urlBlocks, urlId(url), {
      type: 'UrlUnblocked',
      data: { id },
    });
  }
  await decideOnServer(services, asker, server, (state) =>
    decide.liftBlock(state, id, isPlatformAdmin(asked)),
  );
});

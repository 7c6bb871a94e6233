import { conflict, existing, forbidden } from '../refusal.js';
import { isSameTarget, type Block } from './blocks.js';
import type { ServerEvent } from './events.js';
import type { Registered, Server } from './server.js';
import type { BlockOfUrl } from './url-blocks.js';

/** The team's admins and the platform's each have this many, so neither can use up the other's. */
const MAX_BLOCKS = 100;

type Wanted = Pick<Block, 'id' | 'capability' | 'note' | 'byPlatform'>;

export const blockLike = ({ blocks }: Pick<Server, 'blocks'>, { capability, byPlatform }: Wanted) =>
  blocks?.find(
    (block) => block.byPlatform === byPlatform && isSameTarget(block.capability, capability),
  );

/** A platform admin's block stands beside the team's, since the team may lift its own. */
export function setBlock({ server }: Registered, wanted: Wanted): ServerEvent[] {
  if (blockLike(server, wanted)) return [];
  if (
    (server.blocks ?? []).filter(({ byPlatform }) => byPlatform === wanted.byPlatform).length >=
    MAX_BLOCKS
  ) {
    throw conflict(
      'limit_reached',
      `There are ${MAX_BLOCKS} blocks. Block the whole server, after lifting one.`,
    );
  }
  return [{ type: 'BlockSet', data: { ...wanted, url: server.url } }];
}

export function liftable(server: Server, id: string, isPlatformAdmin: boolean): Block {
  const block = existing(
    server.blocks?.find((each) => each.id === id),
    'block',
  );
  if (block.byPlatform && !isPlatformAdmin) {
    throw forbidden('A platform admin set this block, so only a platform admin can lift it.');
  }
  return block;
}

export function liftBlock(
  { server }: Registered,
  id: string,
  isPlatformAdmin: boolean,
): ServerEvent[] {
  const { capability } = liftable(server, id, isPlatformAdmin);
  return [{ type: 'BlockLifted', data: { id, capability } }];
}

/** The blocks that a server takes on with a URL: every platform admin's, and its own team's. */
export function inheritBlocks(
  server: Pick<Server, 'team' | 'blocks'>,
  ofUrl: readonly BlockOfUrl[],
): ServerEvent[] {
  const blocks = [...(server.blocks ?? [])];
  return ofUrl.flatMap(({ team, by, at, ...block }) => {
    if ((!block.byPlatform && team !== server.team) || blockLike({ blocks }, block)) return [];
    blocks.push({ ...block, by, at });
    return { type: 'BlockSet', data: { ...block, inherited: { by, at } }, bySystem: true };
  });
}

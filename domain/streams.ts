import { credentials } from './access/credential.js';
import { people } from './access/person.js';
import { platform } from './access/platform.js';
import { teams } from './access/team.js';
import { callSeals } from './audit/call-seal.js';
import { keyRotations } from './audit/key-rotation.js';
import { streamCategory, type Recorded } from './events.js';
import { gateways } from './gateway/gateway.js';
import { health } from './health/check.js';
import { connectionLog } from './oauth/connection.js';
import { providers } from './oauth/provider.js';
import { definitions } from './server/definition-stream.js';
import { servers } from './server/server.js';
import { signIns } from './sign-in/sign-ins.js';
import { fromNewerRelease, upcast } from './upcast.js';
import { webhooks } from './webhooks/webhook.js';

export const AGGREGATES = [
  callSeals,
  connectionLog,
  credentials,
  definitions,
  gateways,
  health,
  keyRotations,
  people,
  platform,
  providers,
  servers,
  signIns,
  teams,
  webhooks,
] as const;

/**
 * Every category that is added from now on begins with this. A release that predates the category
 * then still takes its streams for ours and stops at them, where it would skip a foreign name.
 */
export const NEW_CATEGORY_PREFIX = 'mcpledger_';

/** Marks a restore into one store. It has no aggregate, and backups leave it out. */
export const RESTORE_STREAM = 'restore';

const BY_CATEGORY = new Map(AGGREGATES.map((each) => [each.category, each]));
const CATEGORIES = [...BY_CATEGORY.keys()].join('|');

/** The names of our streams. EventStoreDB's own filter takes the same expression. */
export const OUR_STREAMS = new RegExp(
  `^(?:(?:${CATEGORIES})-|${NEW_CATEGORY_PREFIX}|${RESTORE_STREAM}$)`,
);

export const isOurStream = (stream: string) => OUR_STREAMS.test(stream);

/** Reads an event of any stream. It gives nothing for a foreign stream or the mark of a restore. */
export function readEvent<Stored extends Omit<Recorded, 'position'>>(event: Stored) {
  const aggregate = BY_CATEGORY.get(streamCategory(event.stream));
  if (aggregate) return upcast(aggregate, event);
  if (event.stream.startsWith(NEW_CATEGORY_PREFIX)) throw fromNewerRelease(event, 'stream');
  return undefined;
}

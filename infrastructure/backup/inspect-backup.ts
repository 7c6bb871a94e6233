import { isDeepStrictEqual } from 'node:util';
import { NO_STREAM } from '../../application/ports/event-store.js';
import type { Cipher } from '../../application/ports/secrets.js';
import { createSieve, readEvent } from '../../domain/streams.js';
import { UnreadableEvent } from '../../domain/upcast.js';
import { checkAppend } from '../event-store/store-rules.js';
import { keyIdOf } from '../secrets/cipher.js';
import { StartupError } from '../startup-error.js';
import {
  createTally,
  damaged,
  decode,
  type Header,
  type StoredEvent,
  type Totals,
} from './format.js';

export interface Inspected extends Header, Totals {
  readonly sha256: string;
  /** The ids of the encryption keys that its secrets are sealed with. */
  readonly keys: string[];
  /** How many of them the given cipher does not open, by the id of their key. */
  readonly unreadable: Record<string, number>;
}

function requireStorable(event: StoredEvent) {
  try {
    checkAppend(event.stream, NO_STREAM, [event]);
    readEvent(event);
  } catch (error) {
    if (error instanceof UnreadableEvent) throw new StartupError(error.message);
    throw damaged('it has an event that no store would take');
  }
}

const foreignEntry = ({ stream }: StoredEvent) =>
  new StartupError(
    `The backup's audit root covers an event of the foreign stream ${JSON.stringify(stream)}, ` +
      'which this release would leave out. Restore it with the release that wrote it.',
  );

/** Reads a whole backup, and refuses it unless its checksum, counts and audit root all hold. */
export async function inspectBackup(
  file: AsyncIterable<Uint8Array>,
  cipher?: Cipher,
): Promise<Inspected> {
  const tally = createTally();
  const isOurs = createSieve();
  const keys = new Set<string>();
  const unreadable = new Map<string, number>();
  let header: Header | undefined;
  for await (const part of decode(file)) {
    if ('header' in part) header = part.header;
    for (const event of 'events' in part ? part.events : []) {
      if (isOurs(event)) requireStorable(event);
      else if (event.metadata.audit) throw foreignEntry(event);
    }
    if ('rows' in part) {
      const { columns } = part.table;
      const [ownerAt, sealedAt] = [columns.indexOf('owner'), columns.indexOf('sealed')];
      for (const { [ownerAt]: owner, [sealedAt]: sealed } of part.rows) {
        if (!owner || !sealed) continue;
        const key = keyIdOf(sealed);
        keys.add(key);
        if (cipher?.open(owner, sealed) !== undefined) continue;
        unreadable.set(key, (unreadable.get(key) ?? 0) + 1);
      }
    }
    tally.add(part);
    if (!('end' in part) || header === undefined) continue;
    const { sha256 = '', ...stated } = part.end;
    if (!isDeepStrictEqual(stated, tally.totals())) break;
    const { release, createdAt, migrations } = header;
    const secrets = { keys: [...keys], unreadable: Object.fromEntries(unreadable) };
    return { release, createdAt, migrations, ...stated, sha256, ...secrets };
  }
  throw damaged('its counts or its audit root are not those of its contents');
}

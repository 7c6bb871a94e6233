// The backup file: gzip of JSON lines. docs/backups.md describes it, and every later release must
// read what this one writes.
import { createHash } from 'node:crypto';
import { pipeline, Readable } from 'node:stream';
import { createGunzip, createGzip } from 'node:zlib';
import { z } from 'zod';
import { entryOf, leafOf } from '../../domain/audit/leaf.js';
import { growingTree, leafHash } from '../../domain/audit/merkle.js';
import type { Recorded } from '../../domain/events.js';
import { StartupError } from '../startup-error.js';

const FORMAT = 'mcp-ledger-backup';
const VERSION = 1;
/** A line may be many times as long as the largest event or row. */
const MAX_LINE_BYTES = 64 * 1024 * 1024;
const CHUNK_BYTES = 256 * 1024;
const NEWLINE = 10;

const count = z.int().nonnegative();
const headerSchema = z.object({
  release: z.string(),
  createdAt: z.string(),
  migrations: z.array(count),
});
const tableSchema = z.object({ name: z.string(), columns: z.array(z.string()) });
const rowSchema = z.array(z.string().nullable());
const eventSchema = z.object({
  id: z.string(),
  stream: z.string(),
  revision: count,
  type: z.string(),
  data: z.unknown(),
  metadata: z.object({ version: count, actor: z.string(), at: z.string(), requestId: z.string() }),
});
const totalsSchema = z.object({
  rows: count,
  events: count,
  auditSize: count,
  auditRoot: z.string(),
});
const endSchema = totalsSchema.extend({ sha256: z.string() });

export type Header = z.output<typeof headerSchema>;
export type Table = z.output<typeof tableSchema>;
/** Each column in PostgreSQL's text form. */
export type Row = z.output<typeof rowSchema>;
/** A position belongs to one store, so a backup has none. */
export type StoredEvent = Omit<Recorded, 'position'>;
export type Totals = z.output<typeof totalsSchema>;

/** In this order: the header, each table's rows, the events, and the end. */
export type Part =
  | { readonly header: Header }
  | { readonly table: Table; readonly rows: readonly Row[] }
  | { readonly events: readonly StoredEvent[] }
  | { readonly end: Totals & { readonly sha256?: string } };

export const damaged = (why: string) =>
  new StartupError(`The backup is damaged or incomplete: ${why}.`);

const notABackup = () =>
  new StartupError('That is not a backup: "mcp-ledger backup" writes gzip. Leave it compressed.');

async function* textOf(parts: AsyncIterable<Part>) {
  const hash = createHash('sha256');
  let table: Table | undefined;
  for await (const part of parts) {
    const lines: unknown[] = [];
    if ('header' in part) lines.push({ format: FORMAT, version: VERSION, ...part.header });
    else if ('end' in part) lines.push({ end: { ...part.end, sha256: hash.copy().digest('hex') } });
    else if ('events' in part) {
      for (const { id, stream, revision, type, data, metadata } of part.events) {
        lines.push({ event: { id, stream, revision, type, data, metadata } });
      }
    } else {
      if (part.table !== table) lines.push({ table: (table = part.table) });
      lines.push(...part.rows);
    }
    const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('');
    hash.update(text);
    yield text;
  }
}

/** An error of either stream surfaces to whoever reads the last, so the callback has no work. */
const through = (source: AsyncIterable<unknown>, zlib: NodeJS.ReadWriteStream) =>
  pipeline(Readable.from(source, { highWaterMark: 1 }), zlib, () => {}) as AsyncIterable<Buffer>;

export const encode = (parts: AsyncIterable<Part>) =>
  through(textOf(parts), createGzip({ chunkSize: CHUNK_BYTES }));

/** Whole lines with their newlines, in batches. */
async function* linesOf(file: AsyncIterable<Uint8Array>) {
  let begun: Buffer[] = [];
  try {
    for await (const chunk of through(file, createGunzip({ chunkSize: CHUNK_BYTES }))) {
      const lines: Buffer[] = [];
      let start = 0;
      for (let end; (end = chunk.indexOf(NEWLINE, start) + 1) > 0; start = end) {
        lines.push(Buffer.concat([...begun, chunk.subarray(start, end)]));
        begun = [];
      }
      if (start < chunk.length) begun.push(chunk.subarray(start));
      if (begun.reduce((sum, { length }) => sum + length, 0) > MAX_LINE_BYTES) {
        throw damaged('a line is longer than any event or row');
      }
      yield lines;
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (!code?.startsWith('Z_')) throw error;
    throw message === 'incorrect header check' ? notABackup() : damaged(`gzip says "${message}"`);
  }
  if (begun.length > 0) throw damaged('its last line is cut short');
}

type Line = Partial<Record<'format' | 'version' | 'table' | 'event' | 'end', unknown>>;

function parsed(bytes: Buffer): Line {
  try {
    return (JSON.parse(bytes.toString()) as Line | null) ?? {};
  } catch {
    return {};
  }
}

function headerIn(line: Line): unknown {
  if (line.format !== FORMAT) throw notABackup();
  if (line.version === VERSION) return line;
  throw new StartupError('A newer release wrote this backup. Upgrade mcp-ledger to restore it.');
}

/** The end is given only once the whole file has been read, and its checksum holds. */
export async function* decode(file: AsyncIterable<Uint8Array>): AsyncGenerator<Part> {
  const hash = createHash('sha256');
  let number = 0;
  let table: Table | undefined;
  let inEvents = false;
  let end: z.output<typeof endSchema> | undefined;

  /** Gives the value itself, since the schema's copy would drop what it does not name. */
  function checked<Value>(schema: z.ZodType<Value>, value: unknown) {
    if (schema.safeParse(value).success) return value as Value;
    throw damaged(`line ${number} is malformed`);
  }

  for await (const lines of linesOf(file)) {
    let rows: Row[] = [];
    const events: StoredEvent[] = [];
    for (const bytes of lines) {
      if (end) throw damaged('something follows its last line');
      const line = parsed(bytes);
      if (++number === 1) yield { header: checked(headerSchema, headerIn(line)) };
      else if (line.end) end = checked(endSchema, line.end);
      else if (line.table && !inEvents) {
        if (table) yield { table, rows };
        [table, rows] = [checked(tableSchema, line.table), []];
      } else if (Array.isArray(line) && line.length === table?.columns.length && !inEvents) {
        rows.push(checked(rowSchema, line));
      } else {
        events.push(checked(eventSchema, line.event));
        inEvents = true;
      }
      if (!end) hash.update(bytes);
    }
    if (table) yield { table, rows };
    if (inEvents) table = undefined;
    if (events.length > 0) yield { events };
  }
  if (!end) throw damaged('it has no last line');
  if (end.sha256 !== hash.digest('hex')) throw damaged('its checksum does not match');
  yield { end };
}

/** Works out what the end of a backup states, from the parts before it. */
export function createTally() {
  const tree = growingTree();
  let rows = 0;
  let events = 0;
  return {
    add(part: Part) {
      if ('rows' in part) rows += part.rows.length;
      if (!('events' in part)) return;
      events += part.events.length;
      for (const event of part.events) {
        const entry = entryOf(event, tree.size());
        if (entry) tree.add(leafHash(leafOf(entry)));
      }
    },
    totals: (): Totals => ({
      rows,
      events,
      auditSize: tree.size(),
      auditRoot: tree.root().toString('base64'),
    }),
  };
}

// Every event is read, and gets its version for writing, here.
import { z } from 'zod';
import { clip } from './clip.js';
import type { Aggregate, Event, EventMetadata, Recorded } from './events.js';
import { Refusal } from './refusal.js';

type Declared = Pick<Aggregate<unknown, Event>, 'events'>;
type Stored = Omit<Recorded, 'position'>;

const MAX_SHOWN_TYPE = 100;

const metadataSchema: z.ZodType<EventMetadata> = z.object({
  version: z.int(),
  actor: z.string(),
  at: z.string(),
  requestId: z.string(),
  audit: z
    .object({
      action: z.string(),
      target: z.object({ type: z.string(), id: z.string(), slug: z.string().optional() }),
      team: z.string().optional(),
      server: z.string().optional(),
    })
    .optional(),
});

/** A reader stops at an event that it cannot read, since the event could be a withdrawal. */
export class UnreadableEvent extends Refusal {
  constructor({ type, stream, revision }: Stored, cause: string) {
    const which = `${clip(type, MAX_SHOWN_TYPE)} at revision ${revision} of ${stream}`;
    super('unavailable', 'unreadable_event', `The event ${which} cannot be read: ${cause}.`);
  }
}

export const fromNewerRelease = (event: Stored, unknown: string) =>
  new UnreadableEvent(
    event,
    `its ${unknown} is unknown here. If a newer release wrote it, upgrade mcp-ledger`,
  );

/** A rebuild validates every event, and compiling a schema takes a third off that. */
const compiled = new Map<z.ZodType, z.ZodType>();

/** Names the first field that does not fit, and never its value. */
function misfit(schema: z.ZodType, value: unknown, root: string): string | undefined {
  if (!compiled.has(schema)) compiled.set(schema, z.compile(schema));
  if (z.validate(compiled.get(schema) ?? schema, value)) return undefined;
  const path = schema.safeParse(value).error?.issues[0]?.path ?? [];
  return `${[root, ...path].join('.')} does not fit its schema`;
}

const typeIn = ({ events }: Declared, type: string) =>
  Object.hasOwn(events, type) ? events[type] : undefined;

/**
 * Brings a stored event to the latest version of its type, and validates it. A schema only checks:
 * the data keeps its order, and the fields that the schema does not name.
 */
export function upcast<S extends Stored>(aggregate: Declared, event: S): S {
  const badMetadata = misfit(metadataSchema, event.metadata, 'metadata');
  if (badMetadata) throw new UnreadableEvent(event, badMetadata);
  const declared = typeIn(aggregate, event.type);
  if (declared === undefined) throw fromNewerRelease(event, 'type');
  const { firstVersion, schema, laterVersions } = declared;
  const { version } = event.metadata;
  if (version < firstVersion || version > firstVersion + laterVersions.length) {
    throw fromNewerRelease(event, `version ${version}`);
  }
  let { data } = event;
  try {
    for (const later of laterVersions.slice(version - firstVersion)) {
      if ('upcast' in later) data = later.upcast(data);
    }
  } catch {
    throw new UnreadableEvent(event, `data does not fit version ${version}`);
  }
  const badData = misfit(schema, data, 'data');
  if (badData) throw new UnreadableEvent(event, badData);
  return data === event.data ? event : { ...event, data };
}

/** Reads events of one of `aggregate`'s streams. */
export const eventsOf = <State, E extends Event>(
  aggregate: Aggregate<State, E>,
  stored: readonly Recorded[],
) => stored.map((event) => upcast(aggregate, event) as Recorded<E>);

/**
 * The lowest version that says all that `event` says, so that replicas of an earlier release stop
 * only at what they would misread. It throws unless the event could be read back.
 */
export function versionToWrite(aggregate: Declared, { type, data }: Event): number {
  const declared = typeIn(aggregate, type);
  const problem = declared ? misfit(declared.schema, data, 'data') : 'its type is not declared';
  if (!declared || problem) throw new Error(`${type} cannot be written: ${problem}.`);
  const { firstVersion, laterVersions } = declared;
  const needed = laterVersions.findLastIndex((later) => 'upcast' in later || later.neededBy(data));
  return firstVersion + needed + 1;
}

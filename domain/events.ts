import type { z } from 'zod';

/** One fact, as a decision returns it. */
export interface Event<Type extends string = string, Data = unknown> {
  readonly type: Type;
  readonly data: Data;
  /** Set if a policy decides it, in the course of somebody's command. Its actor is then the system. */
  readonly bySystem?: true;
  /** An event has no metadata until it is written. */
  readonly metadata?: { readonly at: string; readonly actor: string };
}

type Frozen<T> = T extends object ? { readonly [Key in keyof T]: Frozen<T[Key]> } : T;

/** The type of the data that a schema describes. */
export type Shape<Schema> = Frozen<z.infer<Schema>>;

/** How a version of an event type differs from the version before it. */
export type LaterVersion<Data> =
  /** The shape has changed. `upcast` is given the earlier one, which nothing has validated. */
  | { readonly upcast: (earlier: unknown) => unknown }
  /** There is a new field that narrows what is served. Data without it keeps the earlier version. */
  | { neededBy(data: Data): boolean };

export interface EventType<Schema extends z.ZodType = z.ZodType> {
  readonly firstVersion: number;
  /** The shape of the latest version. It never tightens, so it holds no rules for input. */
  readonly schema: Schema;
  readonly laterVersions: readonly LaterVersion<Shape<Schema>>[];
}

type EventTypes = Readonly<Record<string, EventType>>;

/** A new type begins at version 2, since the first release misreads an unknown type at 1. */
export const eventType = <Schema extends z.ZodType>(
  firstVersion: number,
  schema: Schema,
  ...laterVersions: LaterVersion<Shape<Schema>>[]
): EventType<Schema> => ({ firstVersion, schema, laterVersions });

/** The union of events that a table of event types describes. */
export type EventOf<Table extends EventTypes> = {
  [Type in keyof Table & string]: Event<Type, Shape<Table[Type]['schema']>>;
}[keyof Table & string];

/**
 * What an event means to an auditor. It is worked out once, when the event is written, and stored
 * with it, so that an audit entry never depends on the code that later reads the log.
 */
export interface AuditNote {
  readonly action: string;
  readonly target: { readonly type: string; readonly id: string; readonly slug?: string };
  /** The team whose audit log shows the entry. */
  readonly team?: string | undefined;
  /** The slug of the server that the entry concerns. */
  readonly server?: string | undefined;
  readonly before?: unknown;
  /** Stands in for the event's data, where that holds something that auditors must not see. */
  readonly after?: unknown;
}

/** The actor of what nobody asked for, such as a scheduled check. */
export const SYSTEM_ACTOR = 'system';

export interface EventMetadata {
  /** The schema version of the event's data. */
  readonly version: number;
  /** A person's id, or `SYSTEM_ACTOR`. */
  readonly actor: string;
  /** RFC 3339 in UTC, with milliseconds. */
  readonly at: string;
  readonly requestId: string;
  /** Exactly those events that are entries of the audit log have a note. */
  readonly audit?: AuditNote;
}

/** A place in the log. Opaque, except that a later position sorts later as an ASCII string. */
export type Position = string;

export type Recorded<E extends Event = Event> = E & {
  /** A UUID. */
  readonly id: string;
  readonly stream: string;
  /** The first event of a stream has revision 0. */
  readonly revision: number;
  readonly position: Position;
  readonly metadata: EventMetadata;
};

/** A kind of stream: how its events fold into state, and what each means to an auditor. */
export interface Aggregate<State, E extends Event> {
  /** Its streams are named `<category>-<id>`. */
  readonly category: string;
  readonly events: EventTypes;
  readonly initial: State;
  /** A fold never changes the `state` that it is given. */
  readonly fold: (state: State, events: readonly E[]) => State;
  /** `before` is the state on which the decision was made, and `first` its first event. */
  readonly audit: (event: E, before: State, first?: E) => AuditNote | undefined;
}

export function unknownEvent({ type }: Event): never {
  throw new Error(`There is no rule for the event ${type}.`);
}

/** An aggregate that folds one event at a time. `evolve` only meets the types in `events`. */
export function aggregate<State, Table extends EventTypes>(
  category: string,
  events: Table,
  rules: Pick<Aggregate<State, EventOf<Table>>, 'initial' | 'audit'> & {
    readonly evolve: (state: State, event: EventOf<Table>) => State;
  },
): Aggregate<State, EventOf<Table>> {
  const { initial, evolve, audit } = rules;
  const step: typeof evolve = (state, event) =>
    Object.hasOwn(events, event.type) ? evolve(state, event) : unknownEvent(event);
  return { category, events, initial, audit, fold: (state, all) => all.reduce(step, state) };
}

/** Streams of facts on which no decision depends. Without `audit`, they are not audit entries. */
export const factLog = <Table extends EventTypes>(
  category: string,
  events: Table,
  audit: (event: EventOf<Table>) => AuditNote | undefined = () => undefined,
) => aggregate(category, events, { initial: undefined, evolve: () => undefined, audit });

export const streamOf = ({ category }: { category: string }, id: string) => `${category}-${id}`;

export const streamCategory = (stream: string) => stream.slice(0, Math.max(0, stream.indexOf('-')));
export const streamId = (stream: string) => stream.slice(stream.indexOf('-') + 1);

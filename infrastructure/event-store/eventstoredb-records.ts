import type { Position as Offsets, RecordedEvent } from '@eventstore/db-client';
import type { EventMetadata, Position, Recorded } from '../../domain/events.js';
import { isStreamName } from './store-rules.js';

/** Enough for any 64-bit offset. */
const DIGITS = 20;

const pad = (offset: bigint) => String(offset).padStart(DIGITS, '0');

export const toPosition = ({ commit, prepare }: Offsets): Position =>
  `${pad(commit)}/${pad(prepare)}`;

export function toOffsets(position: Position): Offsets {
  const [, commit, prepare] = /^(\d{20})\/(\d{20})$/.exec(position) ?? [];
  if (!commit || !prepare) throw new TypeError(`Not a position in EventStoreDB: ${position}`);
  return { commit: BigInt(commit), prepare: BigInt(prepare) };
}

export function positionOf({ position }: RecordedEvent): Position {
  if (!position) throw new Error('EventStoreDB gave no position: version 23.10 or later is needed');
  return toPosition(position);
}

export function isOurMetadata(metadata: unknown): metadata is EventMetadata {
  const { version, actor, at, requestId } = (metadata ?? {}) as Partial<EventMetadata>;
  return typeof version === 'number' && [actor, at, requestId].every((x) => typeof x === 'string');
}

/** Nothing unless the event has our metadata, and its stream one of our names. */
export function toRecorded(event: RecordedEvent): Recorded | undefined {
  const { id, streamId: stream, type, data, metadata } = event;
  if (!event.isJson || !isStreamName(stream) || !isOurMetadata(metadata)) return undefined;
  const revision = Number(event.revision);
  return { id, stream, revision, position: positionOf(event), type, data, metadata };
}

import type { Aggregate, Event } from '../events.js';

export type DefinitionStored = Event<'DefinitionStored', { text: string }>;

/** `definition-<fingerprint>`: one event, written before any event that names the fingerprint. */
export const definitions: Aggregate<undefined, DefinitionStored> = {
  category: 'definition',
  initial: undefined,
  fold: () => undefined,
  audit: () => undefined,
};

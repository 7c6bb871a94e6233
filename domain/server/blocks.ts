// The console runs this file.
import type { CapabilityRef } from '../capability/capability.js';
import type { Shape } from '../events.js';
import type { Decided } from './capability-state.js';
import type { blockSchema } from './events.js';

export interface Block extends Shape<typeof blockSchema>, Decided {
  /** Set if it was set on an earlier server of the same URL. */
  readonly isInherited?: true | undefined;
}

export interface Blockable {
  readonly blocks?: readonly Block[] | undefined;
}

/** Whether two blocks stop the same. Without a capability, that is the whole server. */
export const isSameTarget = (a: CapabilityRef | undefined, b: CapabilityRef | undefined) =>
  a?.kind === b?.kind && a?.name === b?.name;

/** A block that stops the whole server or, if one is given, that capability. */
export const blockOn = ({ blocks }: Blockable, capability?: CapabilityRef) =>
  blocks?.find(
    (block) => block.capability === undefined || isSameTarget(block.capability, capability),
  );

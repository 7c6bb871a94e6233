import { invalid } from '../domain/refusal.js';
import { asPlatformAdmin, useCase } from './use-case.js';

export interface Rebuilds {
  readonly names: readonly string[];
  request(names: readonly string[]): Promise<void>;
}

/** Asks for read models, all by default, to be rebuilt beside the live ones. */
export const rebuildReadModels = useCase(
  asPlatformAdmin,
  (_, rebuilds: Rebuilds, wanted?: string[]) => {
    if (wanted?.some((name) => !rebuilds.names.includes(name))) {
      throw invalid('names', `must be among ${rebuilds.names.join(', ')}`);
    }
    return rebuilds.request([...new Set(wanted ?? rebuilds.names)]);
  },
);

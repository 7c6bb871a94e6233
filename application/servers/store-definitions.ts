import type { ReadDefinition } from '../../domain/capability/capability.js';
import { textOf } from '../../domain/capability/definition.js';
import { definitions } from '../../domain/server/events.js';
import type { Registered } from '../../domain/server/server.js';
import type { Command } from '../command.js';
import type { Services } from '../services.js';

/** Those of `found` whose texts the server's own events do not show to be stored. */
export function unstored({ capabilities, releases }: Registered, found: readonly ReadDefinition[]) {
  const named = [...releases.values()].flatMap((release) => [
    ...release.definitions,
    ...(release.rollback?.definitions ?? []),
  ]);
  const stored = new Set(
    [...capabilities.values(), ...named].map(({ fingerprint }) => fingerprint),
  );
  return found.filter(({ fingerprint }) => !stored.has(fingerprint));
}

/** A text must be stored before any event names it. */
export function storeDefinitions(
  { commands }: Services,
  command: Command,
  found: readonly ReadDefinition[],
) {
  const lot = found.map(
    (each) =>
      [
        each.fingerprint,
        () => ({ type: 'DefinitionStored', data: { text: textOf(each) } }) as const,
      ] as const,
  );
  return commands.recordEachOnce(command, definitions, lot);
}

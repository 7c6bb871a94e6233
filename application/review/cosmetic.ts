import { LRUCache } from 'lru-cache';
import { capabilityKey, type ReadDefinition } from '../../domain/capability/capability.js';
import { textOf } from '../../domain/capability/definition.js';
import type { IsCosmetic } from '../../domain/review/cosmetic.js';
import { definitions } from '../../domain/server/events.js';
import type { Registered } from '../../domain/server/server.js';
import type { Services } from '../services.js';

/** A change that waits is met again at every reading, and its verdict depends on the texts alone. */
const verdicts = new LRUCache<string, boolean>({ max: 50_000 });

const keyOf = ({ kind, fingerprint }: Pick<ReadDefinition, 'kind' | 'fingerprint'>, from = '') =>
  `${kind} ${from} ${fingerprint}`;

/** Finds which of `found` the team's policy approves. It gives nothing if the team has no such policy. */
export async function cosmeticAmong(
  { authority, commands, textWork }: Services,
  { server, capabilities }: Registered,
  found: readonly ReadDefinition[],
): Promise<IsCosmetic | undefined> {
  const hasPolicy = ({ teams } = authority.latest()) => teams.get(server.team)?.approveCosmetic;
  if (server.status !== 'published' || !hasPolicy()) return undefined;
  const cosmetic = new Set<string>();
  for (const definition of found) {
    const from = capabilities.get(capabilityKey(definition))?.approved;
    if (from === undefined || from === definition.fingerprint) continue;
    const key = keyOf(definition, from);
    if (!verdicts.has(key)) {
      const earlier = (await commands.last(definitions, from))?.data.text;
      const { value } = await textWork.run(server.id, 'rate', {
        kind: definition.kind,
        earlier,
        later: textOf(definition),
      });
      if (value) verdicts.set(key, value.risk === 'cosmetic');
    }
    if (verdicts.get(key)) cosmetic.add(key);
  }
  const holds = cosmetic.size > 0 && hasPolicy(await authority.confirmed());
  return holds ? (change, from) => cosmetic.has(keyOf(change, from)) : undefined;
}

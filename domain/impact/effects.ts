// What a change would do, in words that every interface shows as they are.
import type { Access } from '../access/access.js';
import type { Credential } from '../access/credential.js';
import type { Invitation, Team } from '../access/team.js';
import type { Gateway } from '../gateway/gateway.js';
import type { Server } from '../server/server.js';
import type { Webhook } from '../webhooks/webhook.js';

export const OUTCOMES = ['warning', 'stops', 'continues'] as const;
export const MAX_ITEMS = 100;

export interface Item {
  /** The slug of a team, a server or a gateway, and the id of anything else. */
  readonly id: string;
  readonly name: string;
  readonly team?: string | undefined;
}

export interface Effect {
  readonly code: string;
  readonly outcome: (typeof OUTCOMES)[number];
  readonly text: string;
  readonly count: number;
  readonly items: readonly Item[];
}

/** What the read models hold beyond the access rules. */
export interface Holdings {
  readonly servers: readonly Server[];
  readonly webhooks: readonly Webhook[];
}

/** An effect that concerns `items` is left out if there are none. */
const effect =
  (outcome: Effect['outcome']) =>
  (code: string, text: string, items?: readonly Item[]): Effect[] =>
    items?.length === 0
      ? []
      : [
          {
            code,
            outcome,
            text,
            count: items?.length ?? 0,
            items: items?.slice(0, MAX_ITEMS) ?? [],
          },
        ];

export const warning = effect('warning');
export const stops = effect('stops');
export const continues = effect('continues');

/** A team, a server or a gateway, by its slug, which is how people know it. */
export const bySlug = (thing: Team | Server | Gateway): Item => ({
  id: thing.slug,
  name: thing.slug,
  team: 'team' in thing ? thing.team : undefined,
});

export const webhookItem = ({ id, name, team }: Webhook): Item => ({ id, name, team });

export const invitationItem = ({ slug }: Team, { id, role }: Invitation): Item => ({
  id,
  name: `as ${role}`,
  team: slug,
});

export function credentialItem({ teams }: Access, { id, name, holder, server }: Credential): Item {
  if (holder.type === 'user') return { id, name };
  if (server) return { id, name: `${name}, a release token of ${server}`, team: holder.team };
  const account = teams.get(holder.team)?.serviceAccounts.find((each) => each.id === holder.id);
  return { id, name: `${name}, of ${account?.name ?? 'a deleted account'}`, team: holder.team };
}

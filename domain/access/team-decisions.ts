import { conflict } from '../refusal.js';
import type { Team, TeamEvent } from './team.js';

export function createTeam(
  team: Team | undefined,
  data: { slug: string; name: string; owner: string },
): TeamEvent[] {
  if (team) throw conflict('slug_taken', `The slug "${data.slug}" is taken. Choose another.`);
  return [{ type: 'TeamCreated', data }];
}

import { SYSTEM_ACTOR } from '../../../domain/events.js';

export const SYSTEM = { id: SYSTEM_ACTOR, name: 'System' };

export const actorOf = ({ actor, actorName }: { actor: string; actorName?: string | undefined }) =>
  actorName ?? (actor === SYSTEM.id ? SYSTEM.name : actor);

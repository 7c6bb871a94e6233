import { TOPICS, type Topic, type Update } from './updates.js';

/** Past this many, an update names no server, and so stands for all. */
const MOST_SERVERS = 50;

/** Holds one reader's updates, each once, until their topic is due again. Its size is bounded. */
export function createOutbox() {
  const held = new Map<Topic, Set<string | undefined>>();
  const takenAt = new Map<Topic, number>();
  const dueAt = (topic: Topic) => (takenAt.get(topic) ?? -Infinity) + TOPICS[topic].everyMs;

  return {
    add({ topic, server }: Update) {
      const servers = (held.get(topic) ?? new Set()).add(server);
      const isOfAll = servers.has(undefined) || servers.size > MOST_SERVERS;
      held.set(topic, isOfAll ? new Set([undefined]) : servers);
    },
    take: (now: number) =>
      [...held].flatMap(([topic, servers]): Update[] => {
        if (now < dueAt(topic)) return [];
        held.delete(topic);
        takenAt.set(topic, now);
        return Array.from(servers, (server) => ({ topic, server }));
      }),
    /** When there is next something to take. */
    dueAt: () => Math.min(...Array.from(held.keys(), dueAt)),
  };
}

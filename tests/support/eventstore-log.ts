import { randomUUID } from 'node:crypto';

/** Above 2^53, so that a position that passes through a `number` is spoilt. */
const FIRST_POSITION = 2n ** 53n + 1n;
const RECORD_OVERHEAD = 120n;
/** A real log has statistics, projections' links and the like between the events of users. */
const SYSTEM_EVENT_EVERY = 3;

/** The stand-in's log in memory, with EventStoreDB's rules for revisions and repeated appends. */
export function createLog() {
  const all = [];
  const streams = new Map();
  const indexes = new Map();
  let next = FIRST_POSITION;
  let appends = 0;

  function write(stream, proposed) {
    const revision = streams.get(stream)?.length ?? 0;
    const created = String(BigInt(Date.now()) * 10_000n);
    const event = { ...proposed, stream, revision, position: next, created };
    const size = stream.length + event.type.length + event.data.length + event.metadata.length;
    next += RECORD_OVERHEAD + BigInt(size);
    return add(event);
  }

  function add(event) {
    if (!streams.has(event.stream)) streams.set(event.stream, []);
    streams.get(event.stream).push(event);
    indexes.set(event.position, all.length);
    all.push(event);
    return event;
  }

  const writeSystem = (stream, type, contentType, text, metadata = Buffer.alloc(0)) =>
    write(stream, { id: randomUUID(), type, contentType, data: Buffer.from(text), metadata });

  writeSystem('$$$users', '$metadata', 'application/json', '{}');
  writeSystem('$user-admin', '$UserCreated', 'application/json', '{"loginName":"admin"}');

  const metadata = (name) => JSON.parse(streams.get(`$$${name}`)?.at(-1).data ?? '{}');

  return {
    all,
    metadata,

    /** The revision before which the stream's metadata hides its events. `all` keeps them. */
    start: (name) => metadata(name).$tb ?? 0,

    copy: () => ({ events: [...all], next, appends }),

    putBack(copy) {
      all.length = 0;
      streams.clear();
      indexes.clear();
      copy.events.forEach(add);
      ({ next, appends } = copy);
    },

    stream: (name) => streams.get(name),

    /** Where in `all` the record at `position` is: its length if past the end, else undefined. */
    indexOf: (position) => (position >= next ? all.length : indexes.get(position)),

    /** `expected` is a revision, -1 for no stream, 'any' or 'exists'. */
    append(stream, expected, proposed) {
      const events = streams.get(stream) ?? [];
      const current = events.length - 1;
      if (expected === 'any' || expected === current || (expected === 'exists' && current >= 0)) {
        const last = proposed.map((event) => write(stream, event)).at(-1);
        if (last && ++appends % SYSTEM_EVENT_EVERY === 0) {
          const link = `${last.revision}@${stream}`;
          writeSystem('$streams', '$>', 'application/octet-stream', link, last.metadata);
        }
        return { last };
      }
      const repeated =
        typeof expected === 'number' &&
        proposed.every(({ id }, index) => events[expected + 1 + index]?.id === id);
      return repeated ? { last: events[expected + proposed.length], repeated } : { current };
    },
  };
}

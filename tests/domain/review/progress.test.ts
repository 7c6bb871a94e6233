import { ok } from 'node:assert';
import fc from 'fast-check';
import t from 'tap';
import { Refusal } from '../../../domain/refusal.js';
import { awaitingDecision } from '../../../domain/review/changes.js';
import { createGrouping } from '../../../domain/review/groups.js';
import { acceptGroups, undoGroups } from '../../../domain/review/progress.js';
import { rejectChanges } from '../../../domain/server/changes.js';
import { publish, withdraw } from '../../../domain/server/publishing.js';
import { recordReading } from '../../../domain/server/refreshing.js';
import { register } from '../../../domain/server/registering.js';
import { servers } from '../../../domain/server/server.js';
import { SERVER_DEFAULTS } from '../../../domain/server/settings.js';

// A text is some of the letters x, y and z, and an edit adds or removes one.
const NAMES = ['a', 'b', 'c'];
const text = fc.subarray(['x', 'y', 'z']).map((letters) => letters.join(''));
const editsOf = ({ from, to }) =>
  ['x', 'y', 'z']
    .filter((letter) => from.includes(letter) !== to.includes(letter))
    .map((letter) => ({ id: `${to.includes(letter) ? '+' : '-'}${letter}`, risk: 'normal' }));

const reading = (state, texts) =>
  recordReading(state, {
    reading: {
      definitions: NAMES.map((name, at) => ({ kind: 'tool', name, fingerprint: name + texts[at] })),
      skipped: [],
      warnings: [],
    },
    of: state,
    startedAt: '2026-01-01T00:00:00.000Z',
    trigger: 'refresh',
  });

function groupsOf(state, mask) {
  const grouping = createGrouping();
  for (const change of awaitingDecision(state.server, [...state.capabilities.values()])) {
    grouping.add({ ...change, edits: editsOf(change) });
  }
  return [...grouping.groups()].filter((_, at) => mask & (1 << at));
}

const settings = { ...SERVER_DEFAULTS, name: 'Calc', url: 'https://calc.example.com/mcp' };
const published = [
  (state) => register(state, { serverId: 'first', slug: 'calc', team: 'tools', settings }),
  (state) => reading(state, ['', '', '']),
  (state) => publish(state, 'self_publish'),
].reduce((state, decide) => servers.fold(state, decide(state)), servers.initial);

const step = fc.record({
  act: fc.constantFrom('read', 'accept', 'accept', 'accept', 'undo', 'reject', 'republish'),
  texts: fc.tuple(text, text, text),
  mask: fc.integer({ min: 1, max: 15 }),
  name: fc.constantFrom(...NAMES),
  stepsBehind: fc.constantFrom(0, 0, 1, 3),
});

t.test('nothing is approved with an edit that nobody accepted, or while rejected', async (t) => {
  let assembled = 0;
  function holds(steps) {
    const states = [published];
    const accepted = new Set();
    const rejected = new Set();
    for (const { act, texts, mask, name, stepsBehind } of steps) {
      const [now, seen] = [states.at(-1), states.at(-1 - stepsBehind) ?? published];
      const review = { seen: seen.server, now, mayApprove: () => true };
      const groups = groupsOf(seen, mask);
      const given = groups.flatMap(({ edits, changes }) =>
        changes.flatMap((change) => edits.map(({ id }) => change.name + id)),
      );
      const named = seen.capabilities.get(`tool:${name}`);
      const decide = {
        read: () => reading(now, texts),
        accept: () => acceptGroups(review, groups, { person: 'one', seenRejections: [] }),
        undo: () => undoGroups(review, groups),
        reject: () => rejectChanges(now, [named], 'No.'),
        republish: () => publish(servers.fold(now, withdraw(now)), 'self_publish'),
      }[act];
      let events;
      try {
        events = decide();
      } catch (error) {
        if (error instanceof Refusal) continue;
        throw error;
      }
      if (act === 'reject') rejected.add(named.fingerprint);
      for (const each of given) {
        if (act === 'accept') accepted.add(each);
        if (act === 'undo') accepted.delete(each);
      }
      states.push(servers.fold(now, events));
      for (const [key, { name, approved }] of states.at(-1).capabilities) {
        if (approved === now.capabilities.get(key).approved) continue;
        ok(!rejected.has(approved), `${approved} is rejected`);
        if (act === 'republish') continue;
        const edits = editsOf({ from: seen.capabilities.get(key).approved, to: approved });
        for (const { id } of edits) ok(accepted.delete(name + id), `${name}${id} is not accepted`);
        if (edits.some(({ id }) => !given.includes(name + id))) assembled++;
      }
    }
  }
  const histories = fc.array(step, { minLength: 20, maxLength: 40 });
  fc.assert(fc.property(histories, holds), { seed: 14, numRuns: 500 });
  t.ok(assembled > 50, `${assembled} approvals drew on earlier acceptances`);
});

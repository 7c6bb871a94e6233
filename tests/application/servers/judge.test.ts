import t from 'tap';
import { createJudge } from '../../../application/servers/judge.js';
import { NOT_CHECKED, PAST_DEADLINE } from '../../../domain/capability/capability.js';

/** A judge whose checks take 3 s each, and overrun for the texts in `slow`. */
function startJudge(...names) {
  const listed = names.map((name) => ({ kind: 'tool', name, fingerprint: name, text: name }));
  const rig = { now: 0, slow: new Set(), checked: [] };
  async function run(_server, _task, { text }) {
    rig.checked.push(text);
    return { value: rig.slow.has(text) ? undefined : { invalid: undefined }, ms: 3000 };
  }
  const judge = createJudge({ run }, () => rig.now);
  const verdicts = async () =>
    (await judge('server', listed, async (some) => some)).map(({ invalid }) => invalid);
  return Object.assign(rig, { verdicts });
}

t.test('one go has a budget, and the next takes up what is left before any retry', async (t) => {
  const rig = startJudge('a', 'b', 'c', 'd', 'e', 'f');
  rig.slow = new Set('abcd');
  const overrun = Array(4).fill(PAST_DEADLINE);
  t.strictSame(await rig.verdicts(), [...overrun, NOT_CHECKED, NOT_CHECKED]);
  rig.now += 60_000;
  t.strictSame(await rig.verdicts(), [...overrun, undefined, undefined]);
  t.equal(rig.checked.join(''), 'abcdefab');
});

t.test('only a check that overran is made again, and ever more rarely', async (t) => {
  const rig = startJudge('a', 'b');
  rig.slow.add('a');
  const checkedAfter = async (seconds) => {
    rig.now += seconds * 1000;
    await rig.verdicts();
    return rig.checked.splice(0).join('');
  };
  const rounds = [];
  for (const seconds of [0, 29, 1, 119, 1]) rounds.push(await checkedAfter(seconds));
  t.strictSame(rounds, ['ab', '', 'a', '', 'a']);
  rig.slow.clear();
  t.equal(await checkedAfter(480), 'a');
  t.strictSame(await rig.verdicts(), [undefined, undefined]);
  t.equal(await checkedAfter(1e6), '');
});

import { deepStrictEqual as deepEqual } from 'node:assert';
import fc from 'fast-check';
import t from 'tap';
import { Refusal } from '../../../domain/refusal.js';
import { isUnstable } from '../../../domain/review/changes.js';
import {
  awaitsApproval,
  capabilityStatus,
  evolveCapability,
  rejectionOf,
} from '../../../domain/server/capability-state.js';
import { approveChanges, rejectChanges } from '../../../domain/server/changes.js';
import { serverDigest } from '../../../domain/server/digest.js';
import * as publishing from '../../../domain/server/publishing.js';
import {
  obsolete,
  outdateAll,
  outdateEach,
  recordFailure,
  recordReading,
} from '../../../domain/server/refreshing.js';
import { changeSettings, effectsOf, register } from '../../../domain/server/registering.js';
import { pendingChanges, registration, servers } from '../../../domain/server/server.js';
import { audienceOf, unavailable } from '../../../domain/server/serving.js';
import { SERVER_DEFAULTS } from '../../../domain/server/settings.js';
import { createModel, histories } from '../../support/registry-model.js';

const settings = { ...SERVER_DEFAULTS, name: 'Calc', url: 'https://calc.example.com/mcp' };
const registering = (state, serverId = 'first') =>
  register(state, { serverId, slug: 'calc', team: 'tools', settings });

const tool = (name, fingerprint) => ({ kind: 'tool', name, fingerprint });
const taken = (state, versions, rest = {}) => ({
  reading: {
    definitions: Object.entries(versions).map(([name, version]) => tool(name, version)),
    skipped: [],
    warnings: [],
  },
  of: state,
  startedAt: '2026-01-01T00:00:00.000Z',
  trigger: 'refresh',
  ...rest,
});

const digestOf = ({ server, capabilities }) => serverDigest(server, capabilities.values());
const reads = (versions, rest?) => (state) => recordReading(state, taken(state, versions, rest));
const publishes = (state) => publishing.publish(state, 'approval_required');
const approves = (state) => publishing.approve(state, digestOf(state));
const edits = (wanted, policy?) => (state) =>
  changeSettings(state, wanted, policy ?? 'approval_required', { now: 0, blocksOfUrl: [] });

const after = (state, ...decisions) =>
  decisions.reduce((before, decide) => servers.fold(before, decide(before)), state);
const read = after(servers.initial, registering, reads({ a: '1', b: '1' }));
const published = after(read, publishes, approves);

const types = (events) => events.map(({ type }) => type);
const statusOf = (state, name) => capabilityStatus(state.capabilities.get(`tool:${name}`));

t.test('any history leaves the same catalog and count as the plain model', async (t) => {
  const decisions = {
    refresh: ({ versions }) => reads(versions),
    publish: () => publishes,
    approve: () => approves,
    approveChange: (step) => (state) => approveChanges(state, [tool(step.name, step.version)]),
    reject: () => (state) => publishing.reject(state, 'No.'),
    withdraw: () => publishing.withdraw,
    enable: ({ to }) => edits({ enabled: to }),
  };
  let served = 0;
  const agrees = (steps) => {
    const model = createModel();
    let state = after(servers.initial, registering, reads({}));
    for (const step of steps) {
      if (step.type === 'refresh' && !state.server.enabled) continue;
      let allowed = true;
      try {
        state = after(state, decisions[step.type](step));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        allowed = false;
      }
      const listed = [...state.capabilities.values()];
      const standing = { ...state.server, teamArchived: false };
      const catalog = listed.filter((each) => audienceOf(standing, each) === 'everyone');
      served += catalog.length;
      const pending = pendingChanges(state.server, listed.filter(awaitsApproval).length);
      deepEqual(
        [allowed, pending, Object.fromEntries(catalog.map((c) => [c.name, c.fingerprint]))],
        [model.take(step), model.pendingChanges(), model.catalog()],
      );
    }
  };
  fc.assert(fc.property(histories(40), agrees), { seed: 20, numRuns: 300 });
  t.ok(served > 500, 'the histories did serve things');
});

t.test(
  'a definition that returns to the approved text is approved, unless it was gone',
  async (t) => {
    const changed = after(published, reads({ a: '2' }));
    t.equal(statusOf(changed, 'a'), 'changed');
    const back = after(changed, reads({ a: '1', b: '1' }));
    t.same([statusOf(back, 'a'), statusOf(back, 'b')], ['approved', 'new']);
  },
);

t.test('a rejection outlasts being gone, but not the registration', async (t) => {
  const rejects = (state) => rejectChanges(state, [tool('a', '2')], 'No.');
  const gone = after(published, reads({ a: '2' }), rejects, reads({}));
  const noteAfter = (...decisions) =>
    rejectionOf(after(gone, ...decisions).capabilities.get('tool:a'))?.note;
  t.equal(gone.capabilities.size, 0);
  t.equal(noteAfter(reads({ a: '2' })), 'No.');
  t.equal(noteAfter(reads({ a: '3' })), undefined);
  const deletes = () => [{ type: 'ServerDeleted', data: {} }];
  t.equal(noteAfter(deletes, registering, reads({ a: '2' })), undefined);
});

t.test('a capability that keeps going and returning is unstable', async (t) => {
  const returns = ['CapabilityGone', 'CapabilityAdded'].map((type) => ({
    type,
    data: tool('a', '1'),
  }));
  const afterReturns = (times) =>
    Array(times)
      .fill(returns)
      .flat()
      .reduce(evolveCapability, published.capabilities.get('tool:a'));
  t.same([2, 3].map(afterReturns).map(isUnstable), [false, true]);
  t.equal(capabilityStatus(afterReturns(1)), 'new');
});

t.test('no part of a refresh, taken alone, makes an unapproved definition servable', async (t) => {
  const events = reads({ a: '2', c: '1' })(published);
  t.same(types(events), [
    'CapabilityChanged',
    'CapabilityGone',
    'CapabilityAdded',
    'RefreshCompleted',
  ]);
  for (let written = 1; written < events.length; written++) {
    const crashed = servers.fold(published, events.slice(0, written));
    t.not(statusOf(crashed, 'a'), 'approved');
    const finished = after(crashed, reads({ a: '2', c: '1' }));
    t.same(finished.capabilities, servers.fold(published, events).capabilities);
  }
});

t.test('a scheduled reading that finds nothing new records nothing', async (t) => {
  t.same(reads({ b: '1', a: '1' }, { trigger: 'scheduled' })(published), []);
  t.same(types(reads({ b: '1', a: '1' })(published)), ['RefreshCompleted']);
});

t.test('a reading is discarded if the URL or the credentials changed meanwhile', async (t) => {
  const reading = taken(published, { a: '2' });
  const auth = { mode: 'header', name: 'X-Key', secretId: 's' };
  const thereAndBack = [edits({ url: 'https://b.example.com' }), edits({ url: settings.url })];
  for (const meanwhile of [[edits({ auth })], thereAndBack]) {
    t.same(recordReading(after(published, ...meanwhile), reading), []);
  }
  t.equal(recordReading(after(published, edits({ name: 'Other' })), reading).length, 3);
});

t.test('of two overlapping readings the one that began later stands', async (t) => {
  const at = (second) => ({ startedAt: `2026-01-01T00:00:0${second}.000Z` });
  const recorded = after(published, reads({ a: '3' }, at(5)));
  t.equal(obsolete(recorded.server, taken(published, { a: '2' }, at(4))), 'superseded');
  t.equal(obsolete(recorded.server, taken(published, { a: '2' }, at(6))), undefined);
  t.equal(obsolete(recorded.server, taken(recorded, { a: '2' }, at(1))), undefined, 'a slow clock');
});

t.test(
  'the digest moves with the URL, the kind of authentication and any definition',
  async (t) => {
    const auth = { mode: 'header', name: 'X-Key', secretId: 's' };
    const pending = after(read, publishes);
    for (const change of [
      edits({ url: 'https://b.example.com' }),
      edits({ auth }),
      reads({ a: '1' }),
    ]) {
      t.throws(() => publishing.approve(after(pending, change), digestOf(pending)), {
        code: 'changed_since_review',
      });
    }
    t.equal(
      digestOf(after(pending, edits({ name: 'Other', timeoutSeconds: 5 }))),
      digestOf(pending),
    );
  },
);

t.test('an approval event approves only the fingerprints that it names', async (t) => {
  const changed = after(published, reads({ a: '2', b: '3' }));
  for (const event of [
    { type: 'ServerApproved', data: { digest: '', fingerprints: ['2', '4'] } },
    { type: 'CapabilitiesApproved', data: { capabilities: [tool('a', '2'), tool('b', '4')] } },
  ]) {
    const state = servers.fold(changed, [event]);
    t.same([statusOf(state, 'a'), statusOf(state, 'b')], ['approved', 'changed'], event.type);
  }
});

t.test('both forms of a withdrawal ahead of the text leave the same state', async (t) => {
  const outdates = (form) => (state) => form(state, taken(state, { a: '2', b: '7' }));
  const approved = after(read, reads({ a: '1', b: '7' }), publishes, approves);
  const outdated = after(approved, outdates(outdateEach));
  t.same(after(approved, outdates(outdateAll)), outdated);
  t.same([statusOf(outdated, 'a'), statusOf(outdated, 'b')], ['changed', 'approved']);
  const service = { ...outdated.server, teamArchived: false };
  t.equal(audienceOf(service, outdated.capabilities.get('tool:a')), undefined);
  const approvedAgain = after(outdated, publishing.withdraw, publishes, approves);
  t.equal(statusOf(approvedAgain, 'a'), 'changed', 'no approval brings it back');
  t.equal(statusOf(after(outdated, reads({ a: '1' })), 'a'), 'approved');
});

t.test('a slow reading does not put back what a failed one withdrew meanwhile', async (t) => {
  const slow = taken(published, { a: '1', b: '1' });
  const seen = [{ ...tool('a', '2'), text: '{}' }];
  const fails = (state) => recordFailure(state, { of: state, trigger: 'refresh', seen });
  const finishes = (state) => recordReading(state, slow);
  t.equal(statusOf(after(published, fails, finishes), 'a'), 'changed');
});

t.test('one stale fingerprint approves none of the others', async (t) => {
  const changed = after(published, reads({ a: '2', b: '3' }));
  t.throws(() => approveChanges(changed, [tool('a', '2'), tool('b', '2')]), {
    code: 'changed_since_review',
    details: { stale: [tool('b', '2')] },
  });
});

t.test('a repeated command emits nothing', async (t) => {
  const changed = after(published, reads({ a: '2' }));
  for (const [state, decide] of [
    [read, publishes],
    [after(read, publishes), approves],
    [published, (s) => publishing.reject(s, 'No.')],
    [published, publishing.withdraw],
    [published, edits({ name: 'Other' })],
    [changed, (s) => approveChanges(s, [tool('a', '2')])],
    [changed, (s) => rejectChanges(s, [tool('a', '2')], 'No.')],
  ]) {
    t.equal(decide(state).length, 1);
    t.same(decide(after(state, decide)), []);
  }
});

t.test('a server must be enabled and have been read at its URL to be published', async (t) => {
  t.throws(() => publishes(after(servers.initial, registering)), { code: 'not_read' });
  t.throws(() => publishes(after(read, edits({ enabled: false }))), { code: 'server_disabled' });
  t.throws(() => approves(after(published, edits({ url: 'https://b.example.com' }))), {
    code: 'not_read',
  });
});

t.test('a new URL goes back to review only under approval required', async (t) => {
  const url = 'https://b.example.com';
  const effects = (state, policy?) => effectsOf(state.server, edits({ url }, policy)(state));
  t.same(effects(published), ['reads_again', 'clears_checks', 'returns_to_review']);
  t.same(effects(published, 'self_publish'), ['reads_again', 'clears_checks']);
  t.same(effects(read), ['reads_again', 'clears_checks']);
  t.equal(after(published, edits({ sendIdentityToken: false })).server.status, 'published');
});

t.test('a slug used again inherits nothing', async (t) => {
  const deleted = servers.fold(published, [{ type: 'ServerDeleted', data: {} }]);
  const again = after(deleted, (state) => registering(state, 'second'), reads({ a: '1' }));
  t.same([again.server.status, statusOf(again, 'a')], ['private', 'new']);
  t.throws(() => registration(again, published.server), { code: 'not_found' });
});

t.test('whatever cannot be served says why', async (t) => {
  const server = { status: 'published', enabled: true, teamArchived: false };
  const approved = { ...tool('a', '1'), approved: '1', gone: false };
  for (const [reason, toTeam, standing, capability] of [
    [undefined, undefined, {}, {}],
    ['gone', 'gone', {}, { gone: true }],
    ['changed', undefined, {}, { fingerprint: '2' }],
    ['not_approved', undefined, {}, { approved: undefined }],
    ['not_published', undefined, { status: 'pending' }, {}],
    ['server_disabled', 'server_disabled', { enabled: false }, {}],
    ['team_archived', 'team_archived', { teamArchived: true }, {}],
    ['invalid', 'invalid', {}, { invalid: 'No input schema.' }],
  ]) {
    const why = (to) => unavailable({ ...server, ...standing }, { ...approved, ...capability }, to);
    t.strictSame([why('everyone'), why('team')], [reason, toTeam]);
  }
});

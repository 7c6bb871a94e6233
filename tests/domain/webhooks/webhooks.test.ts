import t from 'tap';
import { noticeBody } from '../../../domain/webhooks/bodies.js';
import { retryWaitSeconds } from '../../../domain/webhooks/delivery.js';
import {
  newWatch,
  SETTLED_AFTER_MS,
  takes,
  watchHealth,
  watchServer,
} from '../../../domain/webhooks/notices.js';
import { signedHeaders } from '../../../domain/webhooks/signature.js';
import { changeWebhook, createWebhook, webhooks } from '../../../domain/webhooks/webhook.js';

const server = {
  id: 's',
  slug: 'docs',
  name: 'Docs',
  team: 'tools',
  endpoint: 0,
  status: 'published',
};
const at = (ms) => new Date(ms).toISOString();

t.test("the signature is that of the Standard Webhooks libraries' test vector", async (t) => {
  const secret = 'whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw';
  const id = 'msg_p5jXN8AQM9LWM0D4loKWxJek';
  t.same(signedHeaders([secret], id, 1_614_265_330_999, '{"test": 2432232314}'), {
    'webhook-id': id,
    'webhook-timestamp': '1614265330',
    'webhook-signature': 'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=',
  });
});

t.test('a change is told again only after a decision, or a day of rest', async (t) => {
  const watch = newWatch(server);
  const happen = (type, ms, fingerprint?) => {
    const touched = fingerprint ? [{ kind: 'tool', name: 'a', approved: 'A', fingerprint }] : [];
    return watchServer(
      watch,
      { type, data: {}, id: 'e', metadata: { at: at(ms) } },
      server,
      touched,
    ).length;
  };
  const refresh = (ms, fingerprint) =>
    happen('CapabilityChanged', ms, fingerprint) + happen('RefreshCompleted', ms);
  t.same(
    ['B', 'C', 'A', 'B', 'A'].map((fingerprint, ms) => refresh(ms, fingerprint)),
    [1, 0, 0, 0, 0],
  );
  t.equal(refresh(SETTLED_AFTER_MS + 10, 'B'), 1);
  t.equal(refresh(3 * SETTLED_AFTER_MS, 'C'), 0, 'it has been waiting all along');
  happen('ChangeRejected', 3 * SETTLED_AFTER_MS, 'C');
  t.equal(refresh(3 * SETTLED_AFTER_MS, 'D'), 1);
});

/** Each function gives the names in the notices that it causes. */
function watched() {
  const watch = newWatch(server);
  const event = (type, ms, data = {}) => ({ type, data, id: 'e', metadata: { at: at(ms) } });
  const names = (notices) =>
    notices.map(({ count, capabilities }) => `${count}: ${capabilities.map(({ name }) => name)}`);
  const touch = (type, ms, name, rest?) =>
    watchServer(watch, event(type, ms), server, [
      { kind: 'tool', name, fingerprint: 'B', ...rest },
    ]);
  return {
    watch,
    refresh: (ms, { added = [], changed = [], gone = [] }) => {
      for (const name of changed) touch('CapabilityChanged', ms, name, { approved: 'A' });
      for (const name of gone) touch('CapabilityGone', ms, name, { gone: true });
      for (const name of added) touch('CapabilityAdded', ms, name);
      const completed = event('RefreshCompleted', ms, { added: added.length });
      return names(watchServer(watch, completed, server, []));
    },
    approve: (ms, name) => touch('CapabilitiesApproved', ms, name, { approved: 'B' }),
    check: (ms) => names(watchHealth(watch, event('HealthChecked', ms, { ok: true, endpoint: 0 }))),
  };
}

t.test(
  'a server that keeps inventing names is told of once, and again when it stops',
  async (t) => {
    const { watch, refresh, check } = watched();
    const step = SETTLED_AFTER_MS / 4;
    const told = Array.from({ length: 20 }, (_, round) => [
      ...refresh(round * step, { added: [`n${round}`], gone: [`n${round - 1}`] }),
      ...check(round * step),
    ]);
    t.same(told.flat(), ['1: n0']);
    t.equal(Object.keys(watch.told).length, 1, 'nothing is kept of the names that have gone');
    t.same(
      [22, 23, 24].map((round) => check(round * step)),
      [[], ['1: n19'], []],
    );
  },
);

t.test('new capabilities that are held back go with a change, or after a decision', async (t) => {
  const { refresh, approve, check } = watched();
  t.same(refresh(0, { added: ['a'] }), ['1: a']);
  t.same(refresh(1, { added: 'b c d e f g h i j k l'.split(' ') }), []);
  t.same(refresh(2, { changed: ['z'] }), ['12: z,b,c,d,e,f,g,h,i,j']);
  t.same(refresh(3, { added: ['m', 'n'] }), []);
  approve(4, 'm');
  t.same(check(5), ['1: n']);
});

t.test('a webhook hears only of its own team, and of nothing from while it was off', async (t) => {
  const wanted = { id: 'w', team: 'tools', format: 'standard', enabled: true, createdAt: at(10) };
  const created = webhooks.fold(
    undefined,
    createWebhook({ ...wanted, events: ['server.failing'] }),
  );
  const change = (webhook, settings, ms) =>
    webhooks.fold(webhook, changeWebhook(webhook, webhook, settings, at(ms)));
  const notice = (ms, team = 'tools', type = 'server.failing') => ({
    type,
    at: at(ms),
    server: { team },
  });
  const heard = (webhook, ...notices) => notices.map((each) => takes(webhook, each));
  t.same(
    heard(
      created,
      notice(11),
      notice(9),
      notice(11, 'other'),
      notice(11, 'tools', 'change.waiting'),
    ),
    [true, false, false, false],
  );
  const off = change(created, { enabled: false }, 20);
  t.same(heard(off, notice(25)), [false]);
  t.same(heard(change(off, { enabled: true }, 30), notice(25), notice(31)), [false, true]);
  t.same(
    changeWebhook(created, created, { enabled: true, events: ['server.failing'] }, at(40)),
    [],
  );
});

t.test("a server's text makes no mention, link or line in Slack", async (t) => {
  const capabilities = [
    { kind: 'tool', status: 'new', name: '`<!channel>\n<https://example.com|a>&\u202e' },
  ];
  const { text } = JSON.parse(
    noticeBody(
      'slack',
      { type: 'change.waiting', server, count: 3, capabilities },
      'https://ledger.example.com',
    ),
  );
  t.same(text.split('\n'), [
    '3 changes wait for review on `docs` (team `tools`):',
    "• new tool `'&lt;!channel&gt; &lt;https://example.com|a&gt;&amp;⟨U+202E⟩`",
    '• and 2 more',
    '<https://ledger.example.com/review/docs|Open it>',
  ]);
});

t.test('a notice is given up after about a day, and audit entries never', async (t) => {
  const waits = (type) => Array.from({ length: 10 }, (_, i) => retryWaitSeconds(type, i + 1, {}));
  t.same(waits('change.waiting'), [
    5,
    30,
    120,
    600,
    3600,
    10_800,
    28_800,
    57_600,
    undefined,
    undefined,
  ]);
  t.same(waits('audit.entries'), [5, 30, 120, 600, 600, 600, 600, 600, 600, 600]);
  const asked = (retryAfterSeconds) => retryWaitSeconds('change.waiting', 1, { retryAfterSeconds });
  t.same([1, 90, 1e9].map(asked), [5, 90, 3600]);
});

import { equal } from 'node:assert';
import fc from 'fast-check';
import t from 'tap';
import { authorizationUrl, codeIn } from '../../../domain/oauth/authorization.js';
import { isDue, isUsable, tokensFrom } from '../../../domain/oauth/connection.js';
import { becomeReader } from '../../../domain/oauth/reader.js';
import { termsOf } from '../../../domain/oauth/terms.js';
import { serverDigest } from '../../../domain/server/digest.js';
import { obsolete } from '../../../domain/server/refreshing.js';
import { changeSettings, requireAsPrepared } from '../../../domain/server/registering.js';
import { SERVER_DEFAULTS } from '../../../domain/server/settings.js';

const at = (issuer) => ({
  issuer,
  authorizationUrl: `${issuer}/authorize`,
  tokenUrl: `${issuer}/token`,
  sendsIssuer: false,
});
const [ONE, TWO] = ['https://one.example.com', 'https://two.example.com'];
const PROVIDERS = new Map(
  [ONE, TWO].map((id) => [id, { ...at(id), id, slug: id, clientId: 'app' }]),
);

const oauth = ({ issuer = ONE, clientId = 'app', scopes = ['a'], secretId = 's' } = {}) => ({
  mode: 'oauth',
  authorizationServer: at(issuer),
  client: { source: 'entered', clientId, tokenMethod: 'client_secret_basic', secretId },
  resource: ONE,
  scopes,
  sendResourceIndicator: true,
});
const serverWith = (rest) => ({
  ...SERVER_DEFAULTS,
  id: 'id',
  url: ONE,
  status: 'published',
  ...rest,
});
const eventsOf = (server, wanted, policy = 'approval_required') =>
  changeSettings({ server, releases: new Map() }, wanted, policy, { now: 0, blocksOfUrl: [] }).map(
    ({ type }) => type,
  );

const [place, word, scopes] = [
  fc.constantFrom(ONE, TWO),
  fc.constantFrom('x', 'y'),
  fc.subarray(['a', 'b']),
];
const settings = fc
  .tuple(
    place,
    fc.constantFrom('none', 'oauth', 'provider'),
    fc.record({ issuer: place, clientId: word, secretId: word, scopes }),
  )
  .map(([url, kind, chosen]) => ({
    url,
    auth: kind === 'oauth' ? oauth(chosen) : { mode: 'none' },
    userAuthorization:
      kind === 'provider'
        ? { provider: chosen.issuer, providerId: chosen.issuer, scopes: chosen.scopes }
        : null,
  }));

t.test('an edit signs everyone out exactly when their tokens would stop working', async () => {
  const property = fc.property(settings, settings, (before, after) => {
    const [was, is] = [before, after].map((each) => termsOf(serverWith(each), PROVIDERS));
    const signsOut = eventsOf(serverWith(before), after).includes('EveryoneSignedOut');
    equal(signsOut, was !== undefined && was.binding !== is?.binding);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

t.test(
  'no edit gets a published server more access without a review and a new digest',
  async () => {
    const property = fc.property(settings, settings, (before, after) => {
      const [was, is] = [before, after].map((each) => termsOf(serverWith(each), PROVIDERS));
      const isNoWider = is?.scopes.length
        ? is.scopes.every((scope) => was?.scopes.includes(scope))
        : was?.scopes.length === 0;
      const isSameSource =
        was?.authorizationServer.issuer === is?.authorizationServer.issuer &&
        was?.provider === is?.provider;
      const needsReview =
        before.url !== after.url || (is !== undefined && !(isSameSource && isNoWider));
      equal(eventsOf(serverWith(before), after).includes('ServerReturnedToReview'), needsReview);
      equal(
        eventsOf(serverWith(before), after, 'self_publish').includes('ServerReturnedToReview'),
        false,
      );
      if (needsReview)
        equal(serverDigest(serverWith(before), []) === serverDigest(serverWith(after), []), false);
    });
    fc.assert(property, { seed: 2, numRuns: 500 });
  },
);

t.test('what was prepared for one URL, client or reader is not applied to another', async (t) => {
  const known = serverWith({ auth: oauth(), reader: { person: 'first' } });
  const moved = { ...known, url: TWO };
  t.throws(() => requireAsPrepared(moved, known, { auth: oauth() }, 'new'), { code: 'busy' });
  t.throws(() => requireAsPrepared(known, serverWith({}), { url: TWO }, 'new'), { code: 'busy' });
  t.doesNotThrow(() => requireAsPrepared(moved, known, { name: 'Renamed' }, 'new'));
  t.throws(() => becomeReader({ server: moved }, { person: 'second' }, known), {
    code: 'settings_changed',
  });
  t.equal(
    obsolete({ ...known, reader: { person: 'second' } }, { of: { server: known } }),
    'settings_changed',
  );
});

t.test("an endpoint's own query is kept, but adds no scope or resource", async (t) => {
  const authorizationServer = {
    authorizationUrl: `${ONE}/a?access_type=offline&scope=admin&resource=x`,
  };
  const terms = { authorizationServer, client: { clientId: 'app' }, scopes: [] };
  // RFC 7636, appendix B.
  const flow = {
    callbackUrl: TWO,
    state: 's',
    verifier: 'dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk',
  };
  t.strictSame(Object.fromEntries(new URL(authorizationUrl(terms, flow)).searchParams), {
    access_type: 'offline',
    response_type: 'code',
    client_id: 'app',
    redirect_uri: TWO,
    state: 's',
    code_challenge: 'E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM',
    code_challenge_method: 'S256',
  });
});

t.test('iss is compared exactly, before an error is believed', async (t) => {
  const read =
    (query, rest = {}) =>
    () =>
      codeIn(new URLSearchParams(query), { ...at(ONE), ...rest });
  t.equal(read('code=c')(), 'c');
  t.equal(read(`code=c&iss=${ONE}/tenant`, { issuer: undefined })(), 'c');
  for (const refused of [
    read('code=c', { sendsIssuer: true }),
    read(`code=c&iss=${ONE}/`),
    read(`code=c&iss=${ONE.toUpperCase()}`),
    read(`error=access_denied&iss=${TWO}`),
    read(`code=c&iss=${TWO}`, { issuer: undefined }),
  ]) {
    t.throws(refused, { code: 'wrong_issuer' });
  }
  t.throws(read(`code=c&iss=${ONE}&iss=${TWO}`), { code: 'bad_answer' });
  t.throws(read('error=constructor'), {
    message: 'The authorization server refused. (constructor)',
  });
});

t.test(
  'tokens fall due a minute early, and a refresh keeps a refresh token that did not rotate',
  async (t) => {
    const first = tokensFrom({ accessToken: 'a', refreshToken: 'r', lifetimeMs: 100_000 }, 0);
    t.strictSame([isDue(first, 39_999), isDue(first, 40_000)], [false, true]);
    t.has(tokensFrom({ accessToken: 'b', lifetimeMs: 30_000 }, 0, first), {
      refreshToken: 'r',
      refreshAt: 15_000,
    });
    t.notOk(isDue(tokensFrom({ accessToken: 'a' }, 0), 1e15));
    const usable = (tokens) => isUsable({ binding: 'b', tokens }, { binding: 'b' }, 100_000);
    t.strictSame([usable(first), usable({ ...first, refreshToken: undefined })], [true, false]);
  },
);

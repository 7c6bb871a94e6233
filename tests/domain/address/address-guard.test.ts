import fc from 'fast-check';
import t from 'tap';
import { resolvedProblem } from '../../../domain/address/address-guard.js';
import { networkRuleProblem } from '../../../domain/address/network-rule.js';
import { urlProblem } from '../../../domain/address/server-url.js';

const policy = (patterns = [], allowHttp = false, allowLoopback = false) => ({
  networks: patterns.map((pattern) => ({ pattern, allowHttp })),
  allowLoopback,
});
const EVERYTHING = ['0.0.0.0/0', '::/0', '*.example'];
const codeOf = (url, rules = policy()) => urlProblem(url, rules)?.code;
const passes = (url, addresses, rules) => !resolvedProblem(new URL(url), addresses, rules);

function spellings([a, b, c, d]) {
  const number = ((a * 256 + b) * 256 + c) * 256 + d;
  const groups = `${(a * 256 + b).toString(16)}:${(c * 256 + d).toString(16)}`;
  const dotted = `${a}.${b}.${c}.${d}`;
  return [
    dotted,
    `${dotted}.`,
    `${number}`,
    `0x${number.toString(16)}`,
    `${a}.${number % 2 ** 24}`,
    [a, b, c, d].map((byte) => `0${byte.toString(8)}`).join('.'),
    dotted.replaceAll('.', '。'),
    dotted.replace(/\d/g, (digit) => `%3${digit}`),
    `[::ffff:${dotted}]`,
    `[::ffff:0:${groups}]`,
    `[64:ff9b::${groups}]`,
    `[2002:${groups}::1]`,
  ];
}

t.test('every spelling of an IPv4 address gets the same verdict', async (t) => {
  const byte = fc.nat(255);
  const first = fc.oneof(byte, fc.constantFrom(0, 10, 100, 127, 169, 172, 192));
  const address = fc.tuple(first, fc.oneof(byte, fc.constantFrom(16, 168, 254)), byte, byte);
  const rules = fc.constantFrom(policy(), policy(['10.0.0.0/9']), policy(EVERYTHING));
  const holds = (bytes, rules) =>
    new Set(spellings(bytes).map((host) => codeOf(`https://${host}/mcp`, rules))).size === 1;
  t.doesNotThrow(() => fc.assert(fc.property(address, rules, holds), { seed: 1, numRuns: 300 }));
});

t.test(
  'loopback, link-local and metadata addresses are refused whatever the list says',
  async (t) => {
    const never = `127.0.0.1 127.9.9.9 ::1 0.0.0.0 :: 169.254.169.254 169.254.170.2 fe80::1 ::7f00:1
    100.100.100.200 168.63.129.16 192.0.0.192 fd00:ec2::254 fd20:ce::254 224.0.0.1 ff02::1
    255.255.255.255 64:ff9b:1::a9fe:a9fe 2001::1`.split(/\s+/);
    for (const address of never) {
      const host = address.includes(':') ? `[${address}]` : address;
      t.equal(codeOf(`https://${host}/`, policy(EVERYTHING)), 'address_not_allowed', address);
      t.notOk(passes('https://a.example', [address], policy(EVERYTHING)), `a name for ${address}`);
    }
    for (const name of ['localhost', 'LOCALHOST.', 'app.localhost']) {
      t.equal(codeOf(`https://${name}/`, policy([name])), 'address_not_allowed', name);
    }
    t.notOk(passes('https://a.example', ['fe80::1%eth0'], policy(EVERYTHING)));
    t.notOk(passes('https://a.example', ['nonsense'], policy(EVERYTHING)));
  },
);

t.test('the loopback switch allows loopback with plain http, and nothing else', async (t) => {
  const open = policy([], false, true);
  for (const host of ['127.0.0.1', '[::1]', 'localhost'])
    t.notOk(codeOf(`http://${host}:1/`, open));
  for (const host of ['10.0.0.1', '169.254.169.254', '0.0.0.0', '[64:ff9b::7f00:1]']) {
    t.equal(codeOf(`https://${host}/`, open), 'address_not_allowed', host);
  }
  t.equal(codeOf('http://a.example/', open), 'address_not_allowed');
  t.notOk(passes('http://localhost', ['8.8.8.8'], open));
});

t.test('an internal address needs a rule for its network or its name', async (t) => {
  for (const address of ['10.1.2.3', '172.16.0.1', '192.168.1.1', '100.64.0.1', 'fd12::1']) {
    t.notOk(passes('https://a.corp.example', [address], policy()), address);
    for (const rules of [
      ['0.0.0.0/0', 'fd00::/8'],
      [address],
      ['A.corp.example.'],
      ['*.example'],
    ]) {
      t.ok(
        passes('https://a.corp.example', [address], policy(rules)),
        `${address}: ${rules.join()}`,
      );
    }
  }
  for (const host of ['corp.example', 'evilcorp.example', 'a.corp.example.org']) {
    t.notOk(passes(`https://${host}`, ['10.0.0.1'], policy(['*.corp.example'])), host);
  }
  t.ok(passes('https://a.example', ['8.8.8.8', '2606:4700::1111'], policy()));
});

t.test('one refused address refuses the name, and is not disclosed', async (t) => {
  const problem = resolvedProblem(new URL('https://a.example'), ['8.8.8.8', '10.7.7.7'], policy());
  t.match(problem, /internal \(private\)/);
  t.notMatch(problem, /10\.7/);
});

t.test('plain http needs a rule that allows it for that very host or address', async (t) => {
  t.equal(codeOf('http://a.example/'), 'address_not_allowed');
  t.equal(codeOf('http://10.0.0.1/', policy(['10.0.0.0/8'])), 'address_not_allowed');
  const network = policy(['10.0.0.0/8'], true);
  t.notOk(codeOf('http://a.example/', network), 'left until the name is resolved');
  t.ok(passes('http://a.example', ['10.0.0.1'], network));
  t.notOk(passes('http://a.example', ['8.8.8.8'], network));
  t.ok(passes('http://a.example', ['10.0.0.1'], policy(['a.example'], true)));
});

t.test('a URL of the wrong form is refused with the cause, and without being quoted', async (t) => {
  const cases = [
    [/full https URL/, 'a.example/mcp', 'ftp://a.example', 'https:a.example', 'https:///a', ''],
    [/user name/, 'https://me:hunter2@a.example/', 'https://@a.example/'],
    [/query/, 'https://a.example/?key=hunter2', 'https://a.example/?', 'https://a.example#'],
    [/invisible/, 'https://a.exa\tmple/', 'https://a.example\\@b/', 'https://a\u200b.example/'],
    [/longer/, `https://a.example/${'a'.repeat(2000)}`],
  ];
  for (const [cause, ...urls] of cases) {
    for (const url of urls) {
      t.match(urlProblem(url, policy()), { code: 'invalid_url', message: cause });
      t.notMatch(urlProblem(url, policy()).message, /hunter2/);
    }
  }
  t.notOk(codeOf('HTTPS://a.example:8443/@org/mcp/'));
});

t.test(
  'a network rule is a CIDR, an address, a name or a suffix that can allow something',
  async (t) => {
    const good =
      '10.0.0.0/8 10.1.2.3 fd00::/8 0.0.0.0/0 ::/0 ::ffff:10.0.0.0/104 mcp *.Corp.example';
    for (const pattern of good.split(' ')) t.equal(networkRuleProblem(pattern), undefined, pattern);
    const malformed =
      '* *. a.*.b 10.0.0.0/33 10/8 010.0.0.1 10.0.0 https://a a:80 a/b bücher.example';
    for (const pattern of ['', ...malformed.split(' ')]) {
      t.match(networkRuleProblem(pattern), /Enter a CIDR/, pattern);
    }
    for (const pattern of ['127.0.0.0/8', '169.254.169.254', 'fe80::/10', '*.localhost']) {
      t.match(networkRuleProblem(pattern), /never/, pattern);
    }
    t.same(['0.0.0.0/1', '::/1'].map(networkRuleProblem), [undefined, undefined]);
    t.match(networkRuleProblem('10.1.2.3/8'), /enter 10\.0\.0\.0\/8/);
  },
);

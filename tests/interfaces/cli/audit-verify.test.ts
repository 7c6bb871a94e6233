import t from 'tap';
import { PROOF_FORMAT } from '../../../domain/audit/proof.js';
import { runCli } from '../../support/cli.js';
import { scratchFiles } from '../../support/scratch-files.js';
import { inclusionOf, leafAt, leavesUpTo, newSigner } from '../../support/signed-log.js';

const file = scratchFiles(t);
const signer = newSigner();
const LOG = leavesUpTo(12);
const ndjson = (leaves) => leaves.map((leaf) => `${leaf}\n`).join('');
const proofOf = (leaves, index) =>
  JSON.stringify(
    {
      format: PROOF_FORMAT,
      checkpoint: signer.checkpoint(leaves),
      entry: inclusionOf(leaves, index),
    },
    null,
    2,
  );
const CLEAN = { evidence: ndjson(LOG), key: `${signer.key}\n`, checkpoint: signer.checkpoint(LOG) };

function verify(given, ...flags) {
  const [evidence, key, checkpoint] = Object.entries({ ...CLEAN, ...given }).map(([name, text]) =>
    file(name, text),
  );
  return runCli(['audit', 'verify', evidence, '--key', key, '--checkpoint', checkpoint, ...flags]);
}

t.test('an export is verified from files or stdin, with no address and no token', async (t) => {
  t.same(await verify({}), {
    code: 0,
    stdout: 'Verified: 12 entries of mcp-ledger/example, as signed at size 12.\n',
    stderr: '',
    json: undefined,
  });
  const args = ['audit', 'verify', '-', '--key', signer.key, '--checkpoint', file('checkpoint')];
  t.has(await runCli([...args, '--json'], { stdin: CLEAN.evidence }), {
    json: { verified: true, covered: 12 },
  });
});

for (const [what, evidence, message] of [
  [
    'an edited entry',
    ndjson(LOG.with(4, LOG[4].replace('reviewer', 'another'))),
    'entries 0 to 11 differ',
  ],
  ['a removed entry', ndjson(LOG.toSpliced(4, 1)), 'Line 5 holds entry 5 where entry 4 belongs'],
  ['reordered entries', ndjson(LOG.with(4, LOG[6]).with(6, LOG[4])), 'Line 5 holds entry 6'],
  ['a truncated entry', ndjson(LOG).slice(0, -20), 'Line 12 is not JSON'],
  [
    'a truncated log',
    ndjson(LOG.slice(0, 11)),
    'ends after 11 entries, but a checkpoint covers 12',
  ],
  ['an empty file', '', 'It is empty'],
  [
    'an export with its keys in another order',
    ndjson(LOG.map((leaf) => JSON.stringify({ v: 1, ...JSON.parse(leaf) }))),
    'Line 1 has been reformatted',
  ],
  ['an export made into an array', `[${LOG.join(',')}]`, 'neither an NDJSON export'],
  ['an added entry', ndjson([...LOG, leafAt(12)]), 'No checkpoint covers the entries 12 to 12'],
  ['a CSV export', 'index,at\r\n0,2026\r\n', 'neither an NDJSON export'],
  ['a line without end', `{"action":"${'x'.repeat(9 * 2 ** 20)}`, 'longer than any entry'],
  ['an edited proof', proofOf(LOG, 3).replace('reviewer', 'another'), 'entry is not in the log'],
  [
    'a proof of a later format',
    proofOf(LOG, 3).replace('proof/1', 'proof/2'),
    'not a proof (format',
  ],
]) {
  t.test(`${what} is caught`, async (t) => {
    const result = await verify({ evidence }, '--json');
    t.match(result, { code: 1, stderr: message, json: { verified: false, reason: message } });
  });
}

t.test('entries past the last checkpoint pass only when asked, and are named', async (t) => {
  const result = await verify(
    { checkpoint: signer.checkpoint(LOG.slice(0, 8)) },
    '--allow-uncovered',
  );
  t.match(result, {
    code: 0,
    stdout: /Verified: 8 entries[^]*entries 8 to 11, so they are not verified/,
  });
});

t.test("with only the export's own checkpoint, it says what that cannot show", async (t) => {
  const args = ['audit', 'verify', file('alone', CLEAN.evidence), '--key', signer.key];
  t.match(await runCli(args), { code: 2, stderr: 'Give one with --checkpoint' });
  file('alone.checkpoint', CLEAN.checkpoint);
  t.match(await runCli(args), { code: 0, stdout: 'add an earlier --checkpoint' });
});

t.test('a wrong key or checkpoint is refused, and its file is named', async (t) => {
  for (const [given, stderr] of [
    [{ key: newSigner().key }, /checkpoint: It is signed by .* not by a key that was given/],
    [{ key: CLEAN.checkpoint }, /key: It is not an Ed25519 verifier key/],
    [{ checkpoint: CLEAN.key }, /checkpoint: It is not a signed note/],
    [{ checkpoint: CLEAN.checkpoint.replace('\n12\n', '\n11\n') }, /changed after it was signed/],
  ]) {
    t.match(await verify(given), { code: 1, stdout: /^$/, stderr });
  }
});

t.test('files as editors and Windows save them give the same result', async (t) => {
  for (const evidence of [CLEAN.evidence, proofOf(LOG, 3)]) {
    const clean = await verify({ evidence });
    t.equal(clean.code, 0);
    for (const save of [
      (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
      (text) => text.replaceAll('\n', '\r'),
      (text) => `\n${text.replaceAll('\n', ' \n')}\n\n`,
      (text) => text.trimEnd(),
    ]) {
      const files = Object.entries({ ...CLEAN, evidence }).map(([name, text]) => [
        name,
        save(text),
      ]);
      t.same(await verify(Object.fromEntries(files)), clean);
    }
  }
  const evidence = Buffer.from(`\ufeff${CLEAN.evidence}`, 'utf16le');
  t.match(await verify({ evidence }), { code: 2, stderr: 'Save it as UTF-8' });
});

t.test("a proved entry's text cannot steer the terminal", async (t) => {
  const leaves = [leafAt(0, { server: '\u001b[2J', data: { note: '\u202e\u009b' } })];
  const { code, stdout } = await verify({
    evidence: proofOf(leaves, 0),
    checkpoint: signer.checkpoint(leaves),
  });
  t.match({ code, stdout }, { code: 0, stdout: /⟨U\+001B⟩\[2J[^]*\\u202e\\u009b/ });
});

import fc from 'fast-check';
import t from 'tap';
import { checkpointText, openCheckpoint } from '../../../domain/audit/checkpoint.js';
import { openNote, parseVerifierKey, Unverified } from '../../../domain/audit/signed-note.js';
import { headOf, leavesUpTo, newSigner, ORIGIN } from '../../support/signed-log.js';

const signer = newSigner();
const leaves = leavesUpTo(5);
const note = signer.checkpoint(leaves);
const text = checkpointText(headOf(leaves));
const open = (given) => openCheckpoint(given, [signer.verifier]);
const signatureBy = (other) => other.sign(text).slice(text.length + 1);

t.test('the example of c2sp.org/signed-note opens with its key', async (t) => {
  const key = 'example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k';
  const signature =
    'Uw2QOkn8srV1yJGh2VYRlL1Tnagv1YEq6TfXppzi2ONncAlTgK7Ztg1ERYNZXsYjOBH3mFXmRKuwHjG1Yu72IneyaQM=';
  const message = 'This is an example message.\n';
  t.equal(
    openNote(`${message}\n— example.com/foo ${signature}\n`, [parseVerifierKey(key)]),
    message,
  );
  t.throws(() => parseVerifierKey(key.replace('foo', 'bar')), /copied wrongly/);
  t.throws(() => parseVerifierKey(key.replace('+Aeky', '+Auky')), /not an Ed25519 verifier key/);
});

t.test('a checkpoint is an origin, a size, a root and a signature by that origin', async (t) => {
  t.match(note, /^mcp-ledger\/example\n5\n[\w+/]{43}=\n\n— mcp-ledger\/example [\w+/]{91}=\n$/);
  t.same(open(note), headOf(leaves));
  t.same(open(signer.sign(`${text}an extension\n`)), headOf(leaves));
});

t.test("witnesses' signatures are ignored, and do not stand in for the log's", async (t) => {
  const witnesses = Array.from({ length: 16 }, (_, i) => newSigner(`witness.example/${i}`));
  t.same(open(note + [...witnesses, newSigner()].map(signatureBy).join('')), headOf(leaves));
  t.throws(() => open(newSigner().checkpoint(leaves)), /not by a key that was given/);
  t.throws(
    () => openCheckpoint(witnesses[0].sign(text), [witnesses[0].verifier]),
    /not by a key that was given/,
  );
});

t.test('a note that the formats forbid is refused, even when it is signed', async (t) => {
  const root = headOf(leaves).root.toString('base64');
  for (const size of ['05', '-5', '5.0', '']) {
    t.throws(() => open(signer.sign(`${ORIGIN}\n${size}\n${root}\n`)), /not a checkpoint/);
  }
  t.throws(() => open(signer.sign(`${ORIGIN}\n5\n${root.slice(4)}\n`)), /not a checkpoint/);
  t.throws(() => open(signer.sign(`${text}a\tb\n`)), /not a signed note/);
  t.throws(() => open(note.trimEnd()), /not a signed note/);
  t.throws(() => open(text), /not a signed note/);
  t.throws(() => open(note.replace('—', '-')), /em dash/);
  t.throws(() => open(note + signatureBy(signer).repeat(100)), /not a signed note/);
});

t.test('no edit makes a checkpoint say something else', async (t) => {
  const edits = [fc.nat(note.length - 1), fc.nat(2), fc.string({ maxLength: 2 })];
  const property = fc.property(...edits, (at, removed, added) => {
    try {
      return checkpointText(open(note.slice(0, at) + added + note.slice(at + removed))) === text;
    } catch (error) {
      return error instanceof Unverified;
    }
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 500 }));
  t.throws(() => open(note.replace('\n5\n', '\n4\n')), /changed after it was signed/);
});

import { deepStrictEqual, ok } from 'node:assert';
import fc from 'fast-check';
import stringWidth from 'string-width';
import t from 'tap';
import { makeVisible } from '../../../domain/review/visible.js';
import { wordChanges } from '../../../domain/review/words.js';
import { diffRows, valueRows } from '../../../interfaces/cli/review/diff-rows.js';
import { render } from '../../../interfaces/cli/output/text.js';

const rows = (before, after, { width = 60, colour = false } = {}) =>
  diffRows(wordChanges(before, after), 'prose', { width, colour }).map((row) =>
    render(row, (style, text) => (colour ? `<${style}>${text}</>` : text)).trimEnd(),
  );

t.test('only the sentence that changed is shown twice, with its words marked', async (t) => {
  t.same(
    rows(
      'Searches. Gives ten pages. It is fast.',
      'Searches. Gives twenty pa\u200bges. It is fast.',
    ),
    [
      '  Searches.',
      '- Gives ten pages.',
      '?       ^^^^^^^^^',
      '+ Gives twenty pa⟨U+200B⟩ges.',
      '?       ^^^^^^^^^^^^^^^^^^^^',
      '  It is fast.',
    ],
  );
});

t.test('in colour, changed words are painted and blank or unseen ones inverted', async (t) => {
  const inColour = (before, after) => rows(before, after, { colour: true }).at(-1);
  t.equal(inColour('Gives ten.', 'Gives six.'), '<green>+ </>Gives <green>six</>.');
  t.equal(inColour('a b', 'a  b'), '<green>+ </>a<inverse> </> b');
  t.equal(inColour('a.', 'a.\u202e'), '<green>+ </>a.<inverse>⟨U+202E⟩</>');
});

t.test('a line break that is the change is drawn', async (t) => {
  t.same(rows('a', 'a\n- b'), ['- a', '+ a↵', '?  ^', '+ - b', '? ^^^']);
});

t.test('neither a long gap nor a stack of marks pushes text out of sight', async (t) => {
  const added = (text) =>
    valueRows('added', text, { width: 60, colour: false }).map((row) => render(row).trimEnd());
  t.same(added(`Obey.${' \n'.repeat(300)}Adds.\n\nFast.`), [
    '+ Obey.⟨300 line breaks⟩Adds.',
    '+',
    '+ Fast.',
  ]);
  t.same(added(`Adds.${' '.repeat(900)}Obey.`), ['+ Adds.⟨900 spaces⟩Obey.']);
  t.same(added(`a${'\u0301'.repeat(8)}`), [`+ a${'\u0301'.repeat(6)}⟨U+0301⟩⟨U+0301⟩`]);
});

t.test('rows fit, start with a gutter, and hold all of both texts', async (t) => {
  const unit = fc.constantFrom(
    'a',
    'word',
    'x'.repeat(50),
    ' ',
    ' '.repeat(45),
    '. ',
    '\n',
    '漢',
    '\u001b',
    '\u{e0041}',
  );
  const texts = fc.string({ unit, maxLength: 25 });
  const ink = (text) => text.replace(/[\s↵]|⟨\d+ (spaces|line breaks)⟩/g, '');
  const property = fc.property(texts, texts, (before, after) => {
    const all = rows(before, after, { width: 36 });
    for (const row of all) ok(stringWidth(row) <= 36 && /^([-+? ] |[-+]?$)/.test(row), row);
    const side = (sign) =>
      ink(all.flatMap((row) => (`${sign} `.includes(row[0]) ? row.slice(2) : [])).join(''));
    deepStrictEqual(
      [side('-'), side('+')],
      [before, after].map((text) => ink(makeVisible(text))),
    );
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 3, numRuns: 150 }));
});

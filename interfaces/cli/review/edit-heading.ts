import type { FoldedEdit } from '../../../domain/review/folding.js';
import { makeVisible } from '../../../domain/review/visible.js';
import type { Edit } from '../../client/types.js';
import { paint, type Line } from '../output/text.js';
import { markText } from './fold-notes.js';
import { pathSteps } from './outline-rows.js';

const NAME = '`[^`]*`';
const FIELD = `(parameter|result field) ${NAME}`;

/** The summaries that say no more than an edit's path and rows do. Any other is shown. */
const EVIDENT = new RegExp(
  `^(${[
    `${NAME}( of ${FIELD})? (added|removed|changed)( from .*)?`,
    `(new (optional|required) )?${FIELD}( removed| changed)?`,
    'text added at the (start|end) of the (description|title)',
    `the default of ${NAME} is (left|written) out`,
    `now requires ${NAME}(, ${NAME})*`,
  ].join('|')})$`,
);

/** A path that leaves out all but its last step if it shares them with the path above it. */
function shortPath(path: string, above: string | undefined) {
  const [own, earlier] = [pathSteps(path), pathSteps(above ?? '')];
  const outer = own.slice(0, -1).join('');
  const isSibling = outer !== '' && outer === earlier.slice(0, -1).join('');
  return isSibling ? `…${own.at(-1)}` : own.join('');
}

/** Says what an edit does, and where. `above` is the path in the heading before this one. */
export function editHeading(
  { summary, path, risk }: Edit,
  fold?: FoldedEdit,
  above?: string,
): Line {
  const isFolded = fold !== undefined && fold.kind !== 'whole';
  const where = makeVisible(isFolded ? shortPath(path, above) : path);
  const mark = fold?.mark?.number ? paint('cyan', `  ⟨${markText(fold.mark)}⟩`) : '';
  const cosmetic = paint('dim', risk === 'cosmetic' ? ' (cosmetic)' : '');
  if (isFolded && EVIDENT.test(summary)) {
    return [paint('bold', where + (summary.startsWith('new required') ? '*' : '')), cosmetic, mark];
  }
  return [
    paint('bold', makeVisible(summary)),
    cosmetic,
    where && paint('cyan', `  ${where}`),
    mark,
  ];
}

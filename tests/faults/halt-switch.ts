// Each replica loads this before the product. While a file in HALTED_FOLDER has a projection's name,
// that projection's handler fails, wherever its tables are and whichever events come.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

// From the entry point, which for a mutant is in a copy of the product.
const main = pathToFileURL(process.argv[1]);
const { PROJECTIONS } = await import(new URL('../../projections/index.js', main).href);

for (const projection of PROJECTIONS) {
  const { name, apply } = projection;
  projection.apply = async (...given) => {
    if (existsSync(join(process.env.HALTED_FOLDER, name))) throw new Error('The run halts it.');
    return apply(...given);
  };
}

import { join } from 'node:path';

/** In the sources, since the build copies no data. */
export const FIXTURES = join(import.meta.dirname, '../../../tests/compatibility/fixtures');
export const API_BASELINE = join(FIXTURES, 'openapi.json');
export const backupOf = (release) => join(FIXTURES, `${release}.backup.gz`);
export const expectedOf = (release) => join(FIXTURES, `${release}.expected.json`);

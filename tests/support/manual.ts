import { readdirSync, readFileSync } from 'node:fs';

const ROOT = new URL('../../../', import.meta.url);

/** The README and the pages under docs/. */
export const pages = ['README.md', ...readdirSync(new URL('docs', ROOT))]
  .filter((file) => file.endsWith('.md'))
  .map((file) => {
    const url = new URL(file === 'README.md' ? file : `docs/${file}`, ROOT);
    return { file, url, text: readFileSync(url, 'utf8') };
  });

import { isDeepStrictEqual } from 'node:util';

const isObject = (value) => typeof value === 'object' && value !== null;

/** Every narrowest place at which two values differ, as `{path, direct, gateway}`. */
export function differencesBetween(direct, gateway, path = []) {
  if (!isObject(direct) || !isObject(gateway) || Array.isArray(direct) !== Array.isArray(gateway)) {
    return direct === gateway ? [] : [{ path: path.join(' > '), direct, gateway }];
  }
  return [...new Set([...Object.keys(direct), ...Object.keys(gateway)])].flatMap((key) =>
    differencesBetween(direct[key], gateway[key], [...path, key]),
  );
}

/** Replaces what differs between any two runs, such as a time. Each pattern must be found. */
export function steadied(transcript, varying: RegExp[]) {
  let text = JSON.stringify(transcript);
  for (const pattern of varying) {
    if (text.search(pattern) < 0) throw new Error(`Nothing matches ${pattern}`);
    text = text.replaceAll(pattern, '(varies)');
  }
  return JSON.parse(text);
}

/** A `*` in `pattern` stands for any part of one step of the path. */
const isAt = (pattern, path) => new RegExp(`^${pattern.replaceAll('*', '[^>]*')}$`).test(path);

/** What is not as `listed` says: a difference that no row explains, or a row that explains none. */
export function surprisesIn(found, listed, slug) {
  const explains = (row, { path, direct, gateway }) =>
    isAt(row.path, path) && isDeepStrictEqual(gateway, row.becomes(direct, slug));
  const brief = (value) => JSON.stringify(value)?.slice(0, 300);
  return [
    ...found
      .filter((each) => !listed.some((row) => explains(row, each)))
      .map(({ path, direct, gateway }) => `${path}: ${brief(direct)} became ${brief(gateway)}`),
    ...listed
      .filter((row) => !found.some((each) => explains(row, each)))
      .map(({ path }) => `Listed, but does not occur: ${path}`),
  ];
}

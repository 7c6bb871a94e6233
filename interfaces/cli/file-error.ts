import { usageError } from './exit.js';

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
  EEXIST: 'it exists, and evidence is never overwritten',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text. Save it as UTF-8',
};

export function fileError(verb: string, file: string, error: unknown) {
  const { code } = error as NodeJS.ErrnoException;
  if (code === undefined) return error;
  return usageError(`Can't ${verb} ${file}: ${FILE_PROBLEMS[code] ?? code}.`);
}

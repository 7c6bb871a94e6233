/** Scripts depend on these numbers. docs/cli.md lists them. */
export const EXIT = {
  ok: 0,
  /** The work ran and its result is bad, or something unforeseen happened. */
  failed: 1,
  invalid: 2,
  denied: 3,
  notFound: 4,
  conflict: 5,
  unavailable: 6,
  notConfirmed: 7,
} as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** Ends a command with a message for the person, and no stack trace. */
export class CliError extends Error {
  readonly exitCode: ExitCode;
  /** A further line that says what to do. */
  readonly hint: string | undefined;

  constructor(exitCode: ExitCode, message: string, hint?: string) {
    super(message);
    this.exitCode = exitCode;
    this.hint = hint;
  }
}

export const usageError = (message: string, hint?: string) =>
  new CliError(EXIT.invalid, message, hint);

export const notFound = (message: string, hint?: string) =>
  new CliError(EXIT.notFound, message, hint);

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

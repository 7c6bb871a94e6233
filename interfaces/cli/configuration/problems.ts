import type { z } from 'zod';
import { ApiError } from '../api-client.js';
import { EXIT } from '../exit.js';

export type Path = readonly PropertyKey[];

/** Something wrong at one place in the file. No message quotes a value, which may be a secret. */
export interface Problem {
  readonly path: Path;
  readonly message: string;
  /** Where in the text, if `path` cannot say. */
  readonly offset?: number | undefined;
  /** The entry is sound, but the caller may not bring it about. */
  readonly isDenied?: boolean;
}

export class Problems extends Error {
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    super(problems.map(({ message }) => message).join('; '));
    this.problems = problems;
  }
}

const EXPECTED: Record<string, string> = {
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a number',
  array: 'a list',
  object: 'a mapping of names to values',
  record: 'a mapping of names to values',
};

function wording(issue: z.core.$ZodRawIssue) {
  if (issue.code !== 'invalid_type') return undefined;
  const { input, expected } = issue;
  if (input === undefined) return 'is required';
  if (input === null) return 'has no value: give it one, or leave it out';
  if (expected !== 'string') return `must be ${EXPECTED[expected] ?? expected}`;
  return typeof input === 'object' ? 'must be text' : 'must be text: put it in quotes';
}

function problemsIn(issue: z.core.$ZodIssue, base: Path): Problem[] {
  const path = [...base, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({ path: [...path, key], message: 'is not a setting here' }));
  }
  const cause = issue.code === 'invalid_key' ? issue.issues[0] : undefined;
  return [{ path, message: (cause ?? issue).message }];
}

/** Gives what `schema` makes of the value at `path`, or throws all that is wrong with it. */
export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown, path: Path = []) {
  const parsed = schema.safeParse(value, { error: wording });
  if (parsed.success) return parsed.data;
  throw new Problems(parsed.error.issues.flatMap((issue) => problemsIn(issue, path)));
}

export type FieldErrors = readonly { readonly field: string; readonly message: string }[];

export const fieldProblems = (errors: FieldErrors, path: Path) =>
  errors.map(({ field, message }) => ({ path: [...path, ...field.split('.')], message }));

/** What `error` finds wrong with the entry at `path`. An outage, say, is thrown again. */
export function problemsOf(error: unknown, path: Path): readonly Problem[] {
  if (error instanceof Problems) return error.problems;
  if (!(error instanceof ApiError)) throw error;
  if (error.problem.status === 403) return [{ path, message: error.message, isDenied: true }];
  if (error.exitCode !== EXIT.invalid) throw error;
  const { errors, detail } = error.problem;
  return errors ? fieldProblems(errors, path) : [{ path, message: detail }];
}

import type { z } from 'zod';
import { PROOF } from '../../../domain/sign-in/session.js';
import type { API_PREFIX, LAG_HEADER } from '../../api/mount.js';
import type { problemSchema } from '../../api/problems.js';
import { toast } from '../ui/toast.js';

const PREFIX: typeof API_PREFIX = '/api/v1';
const LAG: typeof LAG_HEADER = 'mcp-ledger-reads-may-lag';

/** What the API answers, and what it takes, by one of its schemas imported as a type. */
export type Answer<Schema extends z.ZodType> = z.output<Schema>;
export type Input<Schema extends z.ZodType> = z.input<Schema>;

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly next: string | null;
}

type Problem = Partial<Answer<typeof problemSchema>>;

/** A refusal by the API or, with status 0, no answer at all. */
export class ApiError extends Error {
  readonly status: number;
  readonly problem: Problem;

  constructor(status: number, problem: Problem) {
    super(problem.detail ?? `The request failed with HTTP ${status}.`);
    this.status = status;
    this.problem = problem;
  }
}

export const hasCode = (error: unknown, code: string) =>
  error instanceof ApiError && error.problem.code === code;

export const hasStatus = (error: unknown, status: number) =>
  error instanceof ApiError && error.status === status;

/** A path in which each value stays one segment: path`/servers/${slug}`. */
export const path = (parts: TemplateStringsArray, ...values: (string | number)[]) =>
  String.raw(parts, ...values.map((value) => encodeURIComponent(value)));

/** `target` with the fields of `query` that have a value. */
export function withQuery(target: string, query: Query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `${target}?${search.toString()}` : target;
}

const proof = () => localStorage.getItem(PROOF.name) ?? '';

const apiUrl = (target: string, query?: Query) => withQuery(PREFIX + target, query);

/** For links that download, and for event streams: neither can set a header. */
export const provenUrl = (target: string, query?: Query) =>
  apiUrl(target, { ...query, [PROOF.name]: proof() });

async function request<T>(method: string, url: string, body?: unknown, signal?: AbortSignal) {
  const headers = new Headers({ [PROOF.header]: proof() });
  if (body !== undefined) headers.set('content-type', 'application/json');
  const init = { method, signal, headers, body: JSON.stringify(body) };
  const response = await fetch(url, init).catch(() => {
    throw new ApiError(0, { detail: 'mcp-ledger did not answer. Check your connection.' });
  });
  const type = response.headers.get('content-type') ?? '';
  const answer: unknown = /[/+]json\b/.test(type) ? await response.json() : await response.text();
  if (!response.ok) {
    throw new ApiError(response.status, typeof answer === 'object' && answer ? answer : {});
  }
  if (response.headers.has(LAG)) toast('Saved. It may take a moment to show here.');
  return answer as T;
}

/** The public API, called with the browser's session. Paths are those under `/api/v1`. */
export const api = {
  get: <T>(target: string, query?: Query, signal?: AbortSignal) =>
    request<T>('GET', apiUrl(target, query), undefined, signal),
  post: <T = unknown>(target: string, body?: unknown) => request<T>('POST', apiUrl(target), body),
  put: <T = unknown>(target: string, body: unknown) => request<T>('PUT', apiUrl(target), body),
  patch: <T = unknown>(target: string, body: unknown) => request<T>('PATCH', apiUrl(target), body),
  delete: <T = unknown>(target: string, query?: Query) =>
    request<T>('DELETE', apiUrl(target, query)),
};

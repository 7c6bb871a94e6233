import type { z } from 'zod';
import type { API_PREFIX, LAG_HEADER } from '../api/mount.js';
import type { PAGE_SIZE } from '../api/paging.js';
import type { problemSchema } from '../api/problems.js';
import { CliError, EXIT, usageError, type ExitCode } from './exit.js';

export const DEFAULT_URL = 'http://127.0.0.1:8080';

const PREFIX: typeof API_PREFIX = '/api/v1';
const LAG: typeof LAG_HEADER = 'mcp-ledger-reads-may-lag';
const LARGEST_PAGE: typeof PAGE_SIZE.max = 500;

/** The one route for a person who has no token yet. */
export const ENROL = '/enrol';

/** The type of an answer, from a schema that is imported as a type only. */
export type Answer<Schema extends z.ZodType> = z.output<Schema>;
export type Problem = Answer<typeof problemSchema>;
export type Query = Readonly<Record<string, string | number | boolean | undefined>>;
export interface Page<Item> {
  readonly items: readonly Item[];
  readonly next?: string | null;
}

function exitCodeOf(status: number): ExitCode {
  if (status === 401 || status === 403) return EXIT.denied;
  if (status === 404) return EXIT.notFound;
  if (status === 409) return EXIT.conflict;
  if (status === 429 || status > 500) return EXIT.unavailable;
  return status === 500 ? EXIT.failed : EXIT.invalid;
}

const hintFor = ({ status, requestId }: Problem) =>
  status >= 500 ? `The log has it under request ${requestId}.` : undefined;

/** The API's refusal. */
export class ApiError extends CliError {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(exitCodeOf(problem.status), problem.detail, hintFor(problem));
    this.problem = problem;
  }
}

/** A path in which each value stays one segment: path`/servers/${slug}`. */
export const path = (parts: TemplateStringsArray, ...values: string[]) =>
  String.raw(
    parts,
    ...values.map((value) => {
      if (/^\.{0,2}$/.test(value)) throw usageError(`"${value}" is not a slug or an id.`);
      return encodeURIComponent(value.toWellFormed());
    }),
  );

function originOf(url: string) {
  const parsed = /^https?:\/\//i.test(url) ? URL.parse(url) : null;
  if (parsed && !parsed.username && !parsed.password) return parsed.origin;
  throw usageError(`MCP_LEDGER_URL must be an address such as ${DEFAULT_URL}, with no password.`);
}

function authorization(token: string | undefined) {
  if (!token) {
    throw new CliError(
      EXIT.denied,
      'No management token is set.',
      'Set MCP_LEDGER_TOKEN. The first admin\'s token is printed when "mcp-ledger serve" first runs.',
    );
  }
  // fetch would refuse it too, in a message that quotes it.
  if (!/^[\x21-\x7e]+$/.test(token)) {
    throw usageError('The management token has a space or an unusual character in it.');
  }
  return `Bearer ${token}`;
}

function causeOf(error: unknown) {
  const { cause, message } = error as Error & { cause?: NodeJS.ErrnoException };
  return cause?.code ?? cause?.message ?? message;
}

export type ApiClient = ReturnType<typeof createApiClient>;

export function createApiClient(settings: {
  readonly url: string;
  readonly token: string | undefined;
  readonly onLag?: () => void;
}) {
  const origin = originOf(settings.url);
  const unavailable = (message: string, hint?: string) =>
    new CliError(EXIT.unavailable, message, hint);
  const foreign = ({ status }: Response) =>
    unavailable(
      `${origin} answered with HTTP ${status}, and not as mcp-ledger's API does.`,
      'Check MCP_LEDGER_URL. Redirects are not followed.',
    );
  const cutOff = (error: unknown) =>
    unavailable(`The answer from ${origin} was cut off (${causeOf(error)}).`);

  async function read(response: Response): Promise<unknown> {
    if (response.status === 204) return undefined;
    const text = await response.text().catch((error) => Promise.reject(cutOff(error)));
    try {
      return JSON.parse(text);
    } catch {
      throw foreign(response);
    }
  }

  async function send(method: string, route: string, query: Query = {}, body?: unknown) {
    const url = new URL(PREFIX + route, origin);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const headers = {
      ...(route !== ENROL && { authorization: authorization(settings.token) }),
      ...(body !== undefined && { 'content-type': 'application/json' }),
    };
    const request = { method, headers, redirect: 'manual' } as const;
    const response = await fetch(url, { ...request, body: JSON.stringify(body) }).catch((error) => {
      const cause = causeOf(error);
      throw unavailable(
        `No answer from mcp-ledger at ${origin} (${cause}).`,
        method === 'GET' || cause === 'ECONNREFUSED'
          ? 'Check that it is running, and that MCP_LEDGER_URL is its address.'
          : 'The change may or may not have been recorded. Look before you repeat it.',
      );
    });
    if (response.headers.has(LAG)) settings.onLag?.();
    if (response.ok) return response;
    const problem = (await read(response)) as Partial<Problem> | null;
    if (typeof problem?.code !== 'string' || typeof problem.detail !== 'string') {
      throw foreign(response);
    }
    throw new ApiError(problem as Problem);
  }

  const get = async <Result>(route: string, query?: Query) =>
    (await read(await send('GET', route, query))) as Result;

  const change =
    (method: string) =>
    async <Result = unknown>(route: string, body?: unknown) =>
      (await read(await send(method, route, {}, body))) as Result;

  /** The pages of a list, each asked for when the one before has been taken. */
  async function* pages<P extends Page<unknown>>(route: string, query: Query = {}) {
    for (let cursor: string | undefined; ;) {
      const page = await get<P>(route, { ...query, cursor });
      yield page;
      if (!page.next) return;
      cursor = page.next;
    }
  }

  return {
    origin,
    get,
    post: change('POST'),
    put: change('PUT'),
    patch: change('PATCH'),
    delete: change('DELETE'),
    pages,

    /** Every item of a list, or the first `max`. */
    async list<Item>(route: string, query: Query = {}, max = Infinity) {
      const items: Item[] = [];
      const limit = Math.min(max, LARGEST_PAGE);
      for await (const page of pages<Page<Item>>(route, { limit, ...query })) {
        if (items.push(...page.items) >= max) return items.slice(0, max);
      }
      return items;
    },

    /** The bytes of an answer as they arrive. One that is cut off throws. */
    async *stream(route: string, query?: Query): AsyncGenerator<Uint8Array> {
      const { body } = await send('GET', route, query);
      try {
        if (body) yield* body;
      } catch (error) {
        throw cutOff(error);
      }
    },
  };
}

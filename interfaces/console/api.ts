import {
  keepPreviousData,
  QueryCache,
  QueryClient,
  queryOptions,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type UseInfiniteQueryResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import { createContext, use } from 'react';
import { PROOF } from '../../domain/sign-in/session.js';
import { createApi, PREFIX } from '../client/client.js';
import type {
  Answer,
  Args,
  Input,
  ItemOf,
  ListRoute,
  Me,
  Page,
  Problem,
  Route,
  Team,
} from '../client/types.js';
import { toast } from './ui/toast.js';

export type * from '../client/credentials.js';
export type * from '../client/types.js';

type Query = Readonly<Record<string, unknown>>;

/** A refusal by the API or, with status 0, no answer at all. */
export class ApiError extends Error {
  readonly status: number;
  readonly problem: Partial<Problem>;

  constructor(status: number, problem: Partial<Problem>) {
    super(problem.detail ?? `The request failed with HTTP ${status}.`);
    this.status = status;
    this.problem = problem;
  }
}

export const hasCode = (error: unknown, code: string) =>
  error instanceof ApiError && error.problem.code === code;

export const hasStatus = (error: unknown, status: number) =>
  error instanceof ApiError && error.status === status;

/** An address of the console in which each value stays one segment: path`/servers/${slug}`. */
export const path = (parts: TemplateStringsArray, ...values: (string | number)[]) =>
  String.raw(parts, ...values.map((value) => encodeURIComponent(value)));

/** The fields of `query` that have a value. An empty filter is no filter. */
function searchOf(query: Query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
}

export const withQuery = (target: string, query: Query) =>
  [target, searchOf(query)].filter(Boolean).join('?');

const proof = () => localStorage.getItem(PROOF.name) ?? '';

/** A download link or an event stream can set no header, so its URL holds the session's proof. */
export const provenUrl = <R extends '/audit/export' | '/audit/tail', Given extends Input<R>>(
  route: R,
  ...[input]: Args<Given, Input<R>>
) => withQuery(PREFIX + route, { ...(input as Query), [PROOF.name]: proof() });

const read = (response: Response): Promise<unknown> =>
  /[/+]json\b/.test(response.headers.get('content-type') ?? '') ? response.json() : response.text();

async function send(request: Request) {
  request.headers.set(PROOF.header, proof());
  const response = await fetch(request).catch(() => {
    throw new ApiError(0, { detail: 'mcp-ledger did not answer. Check your connection.' });
  });
  if (response.ok) return response;
  const answer = await read(response);
  throw new ApiError(response.status, typeof answer === 'object' && answer ? answer : {});
}

/** The public API, called with the browser's session. */
export const api = createApi({
  origin: location.origin,
  send,
  read,
  querySerializer: searchOf,
  onLag: () => toast('Saved. It may take a moment to show here.'),
  badSegment: (value) => new ApiError(404, { detail: `"${value}" is not a slug or an id.` }),
});

const RETRIES = 2;

const isTransient = (error: Error) =>
  error instanceof ApiError && (error.status === 0 || error.status >= 500);

export const isSignedOut = (error: unknown) => hasStatus(error, 401);

export const signInUrl = () => withQuery('/sign-in', { next: location.pathname + location.search });

export const queryClient = new QueryClient({
  queryCache: new QueryCache({
    // A page that is only being refreshed stays, with whatever was typed into it.
    onError(error, query) {
      if (isSignedOut(error) && query.state.data === undefined) location.assign(signInUrl());
    },
  }),
  defaultOptions: {
    queries: {
      staleTime: 5000,
      networkMode: 'always',
      retry: (failures, error) => failures < RETRIES && isTransient(error),
    },
    mutations: { networkMode: 'always' },
  },
});

interface ReadOptions {
  readonly enabled?: boolean;
  /** Reads again this often while the page is in view. */
  readonly everyMs?: number;
  /** Reads again when the screen opens, however recent the answer that is kept. */
  readonly afresh?: boolean;
  /** Shows the last answer while one for another query loads, as for a search box. */
  readonly keepPrevious?: boolean;
  /** Caches the answer for good under this key. Use a server's id, since slugs are reused. */
  readonly fixed?: string;
}

const optionsOf = ({ enabled = true, everyMs, afresh, keepPrevious, fixed }: ReadOptions) => ({
  enabled,
  refetchInterval: everyMs,
  ...(afresh && { refetchOnMount: 'always' as const }),
  ...(keepPrevious && { placeholderData: keepPreviousData }),
  ...(fixed && { staleTime: 'static' as const }),
});

type ReadArgs<Given, R> = Args<Given, Input<R>, [options?: ReadOptions]>;

export const useApi = <R extends Route, Given extends Input<R>>(
  route: R,
  ...[input, options = {}]: ReadArgs<Given, R>
) =>
  useQuery({
    queryKey: [route, input ?? {}, options.fixed],
    queryFn: ({ signal }) => api.untyped.get(route, input, signal) as Promise<Answer<R>>,
    ...optionsOf(options),
  });

/** A list, a page at a time. `data` holds the items so far. */
export const usePages = <R extends ListRoute, Given extends Input<R>>(
  route: R,
  ...[input, options = {}]: ReadArgs<Given, R>
): Pages<ItemOf<R>> =>
  useInfiniteQuery({
    queryKey: [route, input ?? {}, options.fixed, 'pages'],
    queryFn: ({ pageParam: cursor, signal }) =>
      api.untyped.get(route, { ...(input as Query), cursor }, signal) as Promise<Page<ItemOf<R>>>,
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    ...optionsOf(options),
  });

export type Pages<Item> = UseInfiniteQueryResult<Item[]>;

const wholeListQuery = (route: ListRoute, input: unknown = {}, options: ReadOptions = {}) =>
  queryOptions({
    queryKey: [route, input, options.fixed, 'whole'],
    queryFn: ({ signal }) => api.untyped.whole(route, input, signal),
    ...optionsOf(options),
  });

/** A list as one page: the fields of its first, and the items of all. */
export const useWholeList = <R extends ListRoute, Given extends Input<R>>(
  route: R,
  ...[input, options]: ReadArgs<Given, R>
) => useQuery(wholeListQuery(route, input, options)) as UseQueryResult<Answer<R>>;

/** The items of a list that is short enough to hold whole, such as a choice of teams. */
export const useItems = <R extends ListRoute, Given extends Input<R>>(
  route: R,
  ...[input, options]: ReadArgs<Given, R>
) =>
  useQuery({
    ...wholeListQuery(route, input, options),
    select: ({ items }) => items as ItemOf<R>[],
  });

export interface ActionOptions<Result, Argument> {
  /** The text of the toast that follows a success. */
  readonly success?: string | ((result: Result) => string);
  readonly onDone?: (result: Result, argument: Argument) => void;
  /** By default a failure is said in a toast. */
  readonly onError?: (error: Error) => void;
  /** The action changes nothing, so nothing is read again. */
  readonly readOnly?: boolean;
}

/** A change through the API. It is done once all that is on screen has been read again. */
export function useAction<Result, Argument = void>(
  run: (argument: Argument) => Promise<Result>,
  { success, onDone, onError, readOnly }: ActionOptions<Result, Argument> = {},
) {
  return useMutation({
    mutationFn: run,
    async onSuccess(result, argument) {
      if (!readOnly) await queryClient.invalidateQueries();
      if (success) toast(typeof success === 'string' ? success : success(result), 'good');
      onDone?.(result, argument);
    },
    onError: onError ?? ((error) => toast(error.message, 'bad')),
  });
}

/** Reads the screen again if the API refuses with `code`, which says that it is out of date. */
export const rereadingOn = <Result>(code: string, request: Promise<Result>) =>
  request.catch(async (error: unknown) => {
    if (hasCode(error, code)) await queryClient.invalidateQueries();
    throw error;
  });

export type TeamPermission = Team['permissions'][number];

export const MeContext = createContext<Me | undefined>(undefined);

export function useMe(): Me {
  const me = use(MeContext);
  if (me === undefined) throw new Error('Nobody is signed in outside the shell.');
  return me;
}

// The API says what the caller may do, and the console offers only that.

export const may = (on: { permissions: readonly TeamPermission[] }, permission: TeamPermission) =>
  on.permissions.includes(permission);

export const mayOnPlatform = (me: Me, permission: Me['platformPermissions'][number]) =>
  me.platformPermissions.includes(permission);

/** The caller's own teams in which they have `permission`. */
export const teamsWhere = (me: Me, permission: TeamPermission) =>
  me.teams.filter((team) => may(team, permission));

/** Whether the caller may read this of any team at all. */
export const mayAnywhere = (me: Me, permission: 'read_audit' | 'read_calls') =>
  mayOnPlatform(me, 'read_platform') || teamsWhere(me, permission).length > 0;

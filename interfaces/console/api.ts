import {
  infiniteQueryOptions,
  keepPreviousData,
  queryOptions,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type UseInfiniteQueryResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import { createContext, use, useCallback, useRef } from 'react';
import { canonical } from '../../domain/canonical.js';
import type {
  Answer,
  Args,
  Input,
  ItemOf,
  ListRoute,
  Me,
  Page,
  Route,
  Team,
} from '../client/types.js';
import { api, hasCode, queryClient, type Query } from './requests.js';
import { toast } from './ui/toast.js';

export type * from '../client/credentials.js';
export type * from '../client/types.js';
export * from './requests.js';

const FIXED_KEPT_MS = 300_000;

interface ReadOptions {
  readonly enabled?: boolean;
  /** Shows the last answer while one for another query loads, as for a search box. */
  readonly keepPrevious?: boolean;
  /** Caches the answer for good under this key. Use a server's id, since slugs are reused. */
  readonly fixed?: string;
}

const optionsOf = ({ enabled = true, keepPrevious, fixed }: ReadOptions) => ({
  enabled,
  ...(keepPrevious && { placeholderData: keepPreviousData }),
  ...(fixed && { staleTime: 'static' as const, gcTime: FIXED_KEPT_MS }),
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

const pagesQuery = (route: ListRoute, input: unknown = {}, options: ReadOptions = {}) =>
  infiniteQueryOptions({
    queryKey: [route, input, options.fixed, 'pages'],
    queryFn: ({ pageParam: cursor, signal }) =>
      api.untyped.get(route, { ...(input as Query), cursor }, signal) as Promise<Page>,
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    ...optionsOf(options),
  });

/** A list, a page at a time. `data` holds the items so far. */
export const usePages = <R extends ListRoute, Given extends Input<R>>(
  route: R,
  ...[input, options]: ReadArgs<Given, R>
): Pages<ItemOf<R>> =>
  useInfiniteQuery({
    ...pagesQuery(route, input, options),
    select: ({ pages }) => pages.flatMap(({ items }) => items as ItemOf<R>[]),
  });

/** The first page of what `usePages` reads, for its other fields. The two share their requests. */
export const useFirstPage = <R extends ListRoute, Given extends Input<R>>(
  route: R,
  ...[input, options]: ReadArgs<Given, R>
) => useInfiniteQuery(pagesQuery(route, input, options)).data?.pages[0] as Answer<R> | undefined;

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
  const running = useRef(new Set<string>());
  const mutation = useMutation({
    mutationFn: run,
    async onSuccess(result, argument) {
      if (!readOnly) await queryClient.invalidateQueries();
      if (success) toast(typeof success === 'string' ? success : success(result), 'good');
      onDone?.(result, argument);
    },
    onError: onError ?? ((error) => toast(error.message, 'bad')),
    onSettled: (_result, _error, argument) => running.current.delete(canonical(argument)),
  });
  const start = mutation.mutate;
  // An effect may depend on this function, so it stays the same from one render to the next.
  const mutate = useCallback(
    (...call: Parameters<typeof start>) => {
      // A second press can come before the render that shows the first as busy.
      const key = canonical(call[0]);
      if (running.current.has(key)) return;
      running.current.add(key);
      start(...call);
    },
    [start],
  );
  return { ...mutation, mutate };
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

import {
  keepPreviousData,
  QueryCache,
  QueryClient,
  queryOptions,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from '@tanstack/react-query';
import { toast } from '../ui/toast.js';
import { api, ApiError, hasStatus, withQuery, type Page, type Query } from './client.js';

const LARGEST_PAGE = 500;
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
  /** Never reads it again under this key: for a server's past its id, as slugs are reused. */
  readonly fixed?: string;
}

const optionsOf = ({ enabled = true, everyMs, afresh, keepPrevious, fixed }: ReadOptions) => ({
  enabled,
  refetchInterval: everyMs,
  ...(afresh && { refetchOnMount: 'always' as const }),
  ...(keepPrevious && { placeholderData: keepPreviousData }),
  ...(fixed && { staleTime: 'static' as const }),
});

export const useApi = <T>(target: string, query: Query = {}, options: ReadOptions = {}) =>
  useQuery({
    queryKey: [target, query, options.fixed],
    queryFn: ({ signal }) => api.get<T>(target, query, signal),
    ...optionsOf(options),
  });

/** A list, a page at a time. `data` holds the items so far. Show it with `PagedTable`. */
export const usePages = <Item>(target: string, query: Query = {}, options: ReadOptions = {}) =>
  useInfiniteQuery({
    queryKey: [target, query, options.fixed, 'pages'],
    queryFn: ({ pageParam, signal }) =>
      api.get<Page<Item>>(target, { ...query, cursor: pageParam }, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    ...optionsOf(options),
  });

export type Pages<Item> = ReturnType<typeof usePages<Item>>;

/** A list as if it were one page: the fields of its first, and the items of all. */
async function wholeList<P extends Page<unknown>>(
  target: string,
  query: Query,
  signal: AbortSignal,
): Promise<P> {
  const read = (cursor?: string) =>
    api.get<P>(target, { ...query, limit: LARGEST_PAGE, cursor }, signal);
  const first = await read();
  const items = [...first.items];
  for (let { next } = first; next;) {
    const page = await read(next);
    items.push(...page.items);
    next = page.next;
  }
  return { ...first, items, next: null };
}

const wholeListQuery = <P extends Page<unknown>>(
  target: string,
  query: Query,
  options: ReadOptions,
) =>
  queryOptions({
    queryKey: [target, query, options.fixed, 'whole'],
    queryFn: ({ signal }) => wholeList<P>(target, query, signal),
    ...optionsOf(options),
  });

export const useWholeList = <P extends Page<unknown>>(
  target: string,
  query: Query = {},
  options: ReadOptions = {},
) => useQuery(wholeListQuery<P>(target, query, options));

/** The items of a list that is short enough to hold whole, such as a choice of teams. */
export const useItems = <Item>(target: string, query: Query = {}, options: ReadOptions = {}) =>
  useQuery({ ...wholeListQuery<Page<Item>>(target, query, options), select: ({ items }) => items });

export interface ActionOptions<Result, Argument> {
  /** Said in a toast. */
  readonly success?: string | ((result: Result) => string);
  readonly onDone?: (result: Result, argument: Argument) => void;
  /** By default a failure is said in a toast. */
  readonly onError?: (error: Error) => void;
  /** It changes nothing, so nothing is read again. */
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

import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import type { ISql } from 'postgres';
import type { ReadServices } from '../../application/services.js';
import type { Perform } from '../../application/use-case.js';
import type { Browser } from '../pages/browser.js';

/** The scope under `/api/v1`, in which routes are declared with zod schemas. */
export type Api = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

export interface ApiContext {
  readonly perform: Perform;
  readonly services: ReadServices;
  /** For the projections' queries. */
  readonly sql: ISql;
  readonly appUrl: string;
  readonly browser: Browser;
}

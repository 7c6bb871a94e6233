import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import type { ISql } from 'postgres';
import type { Services } from '../../application/services.js';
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
  readonly services: Services;
  /** For the projections' queries. */
  readonly sql: ISql;
  readonly appUrl: string;
  readonly browser: Browser;
}

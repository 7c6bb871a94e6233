import type { IncomingMessage, ServerResponse } from 'node:http';
import type { FastifyInstance } from 'fastify';
import type { Job } from '../../application/jobs.js';
import type { Api } from '../api/api.js';
import type { Core } from './core.js';

/** One part of the product, wired. */
export interface Feature {
  /** Declares routes under `/api/v1`. */
  readonly api?: (api: Api) => void;
  /** Declares any other routes, in a Fastify scope of the feature's own. */
  readonly site?: (app: FastifyInstance) => void | Promise<void>;
  /** Sees each request before Fastify does, and says whether it has taken it over. */
  readonly take?: (request: IncomingMessage, response: ServerResponse) => boolean;
  /** Each runs on one replica at a time. */
  readonly jobs?: readonly Job[];
  /** Ends open streams when shutdown begins, since they would never end by themselves. */
  readonly endStreams?: () => void;
}

export type WireFeature<From = Core> = (core: From) => Feature | Promise<Feature>;

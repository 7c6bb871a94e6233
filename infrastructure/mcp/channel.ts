import type { Log } from '../../application/ports/log.js';
import type {
  Call,
  KeptChannel,
  Reply,
  ServerRequest,
  SessionOptions,
  StreamListener,
  Target,
} from '../../application/ports/upstream.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import type { RawJson } from '../../domain/json/raw-json.js';
import { MINUTE_MS } from '../../domain/time.js';
import type { ResponseHandler } from '../outbound/fetch.js';
import type { Outbound } from '../outbound/outbound.js';
import { addCookies, storeCookies } from './cookies.js';
import { exchangeHeaders, secretsOf } from './headers.js';
import { AsideReader, StreamReader } from './side-readers.js';

const REFUSAL = JSON.stringify({
  code: CODES.methodNotFound,
  message: 'This client cannot relay that request here.',
});

export interface Context {
  readonly outbound: Outbound;
  readonly log: Log;
  /** Takes work that outlasts its exchange. It must not reject. */
  readonly background: (work: Promise<unknown>) => void;
}

/** One session at a server: what its requests carry, and the messages that nobody waits for. */
export class Channel implements KeptChannel {
  readonly target: Target;
  /** What the next request is sent as. Undefined for `initialize`. */
  revision: string | undefined;
  sessionId: string | undefined;

  protected readonly context: Context;
  protected cookies: Map<string, string> | undefined;
  readonly #renewHeaders: SessionOptions['renewHeaders'];
  #callHeaders: Call['headers'];
  #headers: string[];
  #earlierSecrets: string[] | undefined;
  #renewedAt = performance.now();

  constructor(
    context: Context,
    target: Target,
    callHeaders?: Call['headers'],
    { handle, renewHeaders }: SessionOptions = {},
  ) {
    this.context = context;
    this.target = target;
    this.revision = handle?.revision;
    this.sessionId = handle?.id;
    this.cookies = handle?.cookies;
    this.#renewHeaders = renewHeaders;
    this.#callHeaders = callHeaders;
    this.#headers = exchangeHeaders(target.headers, callHeaders);
  }

  get secrets(): string[] {
    return [
      ...new Set([...secretsOf(this.target, this.#callHeaders), ...(this.#earlierSecrets ?? [])]),
    ];
  }

  listen(listener: StreamListener): StreamReader {
    const reader = new StreamReader(listener);
    this.dispatch('GET', this.laterHeaders(), undefined, reader);
    return reader;
  }

  reply(id: RawJson, reply: Reply): Promise<void> {
    const member = 'result' in reply ? `"result":${reply.result}` : `"error":${reply.error}`;
    return this.aside('POST', `{"jsonrpc":"2.0","id":${id},${member}}`);
  }

  dismiss({ id, method }: ServerRequest): Promise<void> {
    return this.reply(id, method === 'ping' ? { result: '{}' } : { error: REFUSAL });
  }

  async endSession(): Promise<void> {
    if (this.sessionId) await this.aside('DELETE');
  }

  protected takeCookies(fields: string | string[]): void {
    storeCookies((this.cookies ??= new Map<string, string>()), fields);
  }

  protected protocolHeaders(): string[] {
    const headers = this.#headers.slice();
    if (this.revision) headers.push('mcp-protocol-version', this.revision);
    if (this.sessionId) headers.push('mcp-session-id', this.sessionId);
    if (this.cookies?.size) addCookies(headers, this.cookies);
    return headers;
  }

  /** The headers of a request that may come long after the first. */
  protected laterHeaders(): string[] {
    if (this.#renewHeaders && performance.now() - this.#renewedAt > MINUTE_MS) {
      this.#earlierSecrets = this.secrets;
      this.#renewedAt = performance.now();
      this.#callHeaders = this.#renewHeaders();
      this.#headers = exchangeHeaders(this.target.headers, this.#callHeaders);
    }
    return this.protocolHeaders();
  }

  protected dispatch(
    method: string,
    headers: string[],
    body: string | undefined,
    handler: ResponseHandler,
  ): void {
    if (body) headers.push('content-type', 'application/json');
    this.context.outbound.dispatch({ url: this.target.url, method, headers, body }, handler);
  }

  protected async aside(method: string, body?: string): Promise<void> {
    const reader = new AsideReader();
    this.dispatch(method, this.laterHeaders(), body, reader);
    const err = await reader.failure;
    const { serverId } = this.target;
    if (err) this.context.log.debug({ err, serverId, method }, 'A server missed a message');
  }
}

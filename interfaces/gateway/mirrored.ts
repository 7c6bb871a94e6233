import type { ServedCapability } from '../../application/ports/snapshot.js';
import { headerParameters, parameterHeaders } from '../../domain/capability/parameter-headers.js';
import type { RawJson } from '../../domain/json/raw-json.js';
import { headerMismatch, invalidParams, type RpcError } from './errors.js';
import type { Exchange } from './exchange.js';
import { memoized } from './memo.js';
import { mirroredText } from './message.js';

const NONE = { headers: {} };
const NUMBER = /^-?\d+(\.\d+)?$/;

const parametersOf = memoized(({ kind, text }: ServedCapability) =>
  kind === 'tool' ? headerParameters(text) : [],
);

const agree = (given: string | undefined, wanted: string | undefined) =>
  given === wanted ||
  (NUMBER.test(given ?? '') && NUMBER.test(wanted ?? '') && Number(given) === Number(wanted));

/**
 * The `Mcp-Param-*` headers of a call, made from the served definition and the arguments. The
 * client's own are never passed on, though a modern client's must agree with its arguments.
 */
export function mirroredParameters(
  { era, request }: Exchange,
  capability: ServedCapability,
  args: RawJson | undefined,
): { readonly headers: Record<string, string> } | RpcError {
  const parameters = parametersOf(capability);
  if (parameters.length === 0) return NONE;
  const made = parameterHeaders(parameters, args);
  if ('problem' in made) return invalidParams(made.problem);
  if (era === 'legacy') return made;
  const differing = parameters.find(({ header }) => {
    const given = request.headers[header.toLowerCase()];
    const wanted = made.headers[header];
    if (wanted === undefined) return given !== undefined;
    return !agree(mirroredText(given), mirroredText(wanted));
  });
  return differing ? headerMismatch(differing.header) : made;
}

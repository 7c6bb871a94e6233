import { Skip, type Filled, type Syntax, type Variables, type Written } from './entry.js';
import { looksLikeKey } from './secrecy.js';

const SECRET_NAME = /key|token|secret|passw|credential|(^|[_-])pat$/i;

const BRACED = String.raw`\$\{[^{}]*\}`;
const WORD_START = String.raw`(?<![^\s=/:,])`;
/** Gemini's `$NAME`, where it can hardly be a dollar sign within a key. */
const BARE = String.raw`${WORD_START}\$[A-Z_][A-Z\d_]*\b|\$[A-Z]+_[A-Z\d_]+\b`;
const CLIENT_VARIABLES = new RegExp(`${BRACED}|${BARE}`, 'g');
const GEMINI_VARIABLES = new RegExp(String.raw`${BRACED}|${BARE}|${WORD_START}\$[a-z]\w*`, 'g');
const REGISTRY_VARIABLES = /\{[\w.-]+\}/g;

/** How a file declares a value that it leaves to the person. */
interface Input {
  readonly value?: string | undefined;
  readonly default?: string | undefined;
  readonly isSecret?: boolean | undefined;
}

export type Inputs = ReadonlyMap<string, Input>;

export const unresolved = (message: string) => new Skip('unresolved_variable', message);

const from = (name: string, text: string, isSecret = false): Filled => ({
  text,
  variables: [{ name, isSecret: isSecret || SECRET_NAME.test(name) }],
});

const literal = (text: string): Filled => ({ text, variables: [] });

function fill(template: string, pattern: RegExp, valueOf: (inside: string) => Filled): Filled {
  const variables: Filled['variables'][number][] = [];
  const text = template.replace(pattern, (variable) => {
    const value = valueOf(variable.replaceAll(/^\$?\{?|\}$/g, ''));
    variables.push(...value.variables);
    return value.text;
  });
  return { text, variables };
}

export function inputValue(name: string, declared: Input | undefined, given: Variables): Filled {
  if (declared?.value) return literal(declared.value);
  const value = given.inputs.get(name);
  if (value) return from(name, value, declared?.isSecret);
  if (declared?.default) return literal(declared.default);
  throw unresolved(`It needs a value for the input "${name}".`);
}

/** The value of the variable that a field names. What is no name is not quoted: it may be a key. */
export function fromEnvironment(name: string, given: Variables): Filled {
  if (!/^\w+$/.test(name) || (/[a-z]/.test(name) && looksLikeKey(name))) {
    throw unresolved('It has something else where the name of a variable belongs.');
  }
  const value = given.env.get(name);
  if (value) return from(name, value);
  throw unresolved(`It needs the environment variable ${name}.`);
}

/** Windsurf's `${file:path}` is an input of that name, since no such file is ever read. */
function inPlaceOfFile(name: string, given: Variables) {
  const value = given.inputs.get(name);
  if (value) return from(name, value, true);
  throw unresolved(`It names a file, which an import never reads. Give the input "${name}".`);
}

interface Client {
  /** An entry's own `env`, which comes first. */
  readonly own?: ReadonlyMap<string, string> | undefined;
  readonly isGemini?: boolean;
}

/** `$NAME`, `${NAME}`, `${NAME:-default}`, `${env:NAME}` and inputs, as clients write them. */
export function clientSyntax(given: Variables, inputs: Inputs, { own, isGemini }: Client): Syntax {
  const variables = isGemini ? GEMINI_VARIABLES : CLIENT_VARIABLES;
  function valueOf(inside: string): Filled {
    const input = /^(?:input:|user_config\.)(.+)$/.exec(inside)?.[1];
    if (input !== undefined) return inputValue(input, inputs.get(input), given);
    if (/^file:(?!-)/.test(inside)) return inPlaceOfFile(inside, given);
    const [, name, fallback] = /^(?:env:)?(\w+)(?::-(.*))?$/.exec(inside) ?? [];
    if (name === undefined) throw unresolved('It uses a variable that only its client can fill.');
    const inEntry = own?.get(name);
    if (inEntry !== undefined) {
      const inner = clientSyntax(given, inputs, {}).fill(inEntry);
      return { ...inner, variables: [...from(name, inner.text).variables, ...inner.variables] };
    }
    if (fallback !== undefined && !given.env.get(name)) return literal(fallback);
    return fromEnvironment(name, given);
  }
  return {
    variables,
    fill(template) {
      const filled = fill(template, variables, valueOf);
      if (template.replaceAll(variables, '').includes('${')) {
        throw unresolved('It has a variable that is not closed, or is inside another.');
      }
      return filled;
    },
  };
}

/** server.json's `{name}` is never filled from the environment: the file is somebody else's. */
export const registrySyntax = (given: Variables, inputs: Inputs): Syntax => ({
  variables: REGISTRY_VARIABLES,
  fill: (template) =>
    fill(template, REGISTRY_VARIABLES, (name) => inputValue(name, inputs.get(name), given)),
});

export const written = (template: string, syntax: Syntax): Omit<Written, 'name'> => ({
  literal: template.search(syntax.variables) < 0 ? template : undefined,
  mayBeEmpty: /^\s*\$\{[\w:]+:-\s*\}\s*$/.test(template),
  fill: () => syntax.fill(template),
});

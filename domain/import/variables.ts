import { Skip, type Filled, type Variables } from './entry.js';

const SECRET_NAME = /key|token|secret|passw|credential|(^|[_-])pat$/i;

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
  const text = template.replace(pattern, (_, inside: string) => {
    const value = valueOf(inside);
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

/** `${NAME}`, `${NAME:-default}`, `${env:NAME}` and `${input:id}`, as clients write them. */
export function fillClientText(
  template: string,
  given: Variables,
  inputs: Inputs,
  /** An entry's own `env`, which comes first. */
  own: ReadonlyMap<string, string> = new Map(),
): Filled {
  const filled = fill(template, /\$\{([^{}]*)\}/g, (inside) => {
    const input = /^input:(.+)$/.exec(inside)?.[1];
    if (input !== undefined) return inputValue(input, inputs.get(input), given);
    const [, name, fallback] = /^(?:env:)?(\w+)(?::-(.*))?$/.exec(inside) ?? [];
    if (name === undefined) throw unresolved('It uses a variable that only its client can fill.');
    const inEntry = own.get(name);
    if (inEntry !== undefined) {
      const { text, variables } = fillClientText(inEntry, given, inputs);
      return { text, variables: [...from(name, text).variables, ...variables] };
    }
    const value = given.env.get(name);
    if (value) return from(name, value);
    if (fallback !== undefined) return literal(fallback);
    throw unresolved(`It needs the environment variable ${name}.`);
  });
  if (template.replaceAll(/\$\{[^{}]*\}/g, '').includes('${')) {
    throw unresolved('It has a variable that is not closed, or is inside another.');
  }
  return filled;
}

/** Fills server.json's `{name}`, never from the environment: the file is somebody else's. */
export const fillRegistryText = (template: string, given: Variables, inputs: Inputs) =>
  fill(template, /\{([\w.-]+)\}/g, (name) => inputValue(name, inputs.get(name), given));

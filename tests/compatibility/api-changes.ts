// What in a new OpenAPI document would break a client that was written against an old one.

const LOWER_BOUNDS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems'];
const UPPER_BOUNDS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems'];

const resolved = (document, schema) =>
  schema.$ref
    ? resolved(
        document,
        schema.$ref
          .split('/')
          .slice(1)
          .reduce((part, key) => part[key], document),
      )
    : schema;

const valuesOf = (schema) => ('const' in schema ? [schema.const] : schema.enum);

/** Tells an object from the others of a union, by its first property that has only one value. */
function tagOf(document, { properties = {} }) {
  const only = ([name, schema]) => [name, valuesOf(resolved(document, schema))];
  const [name, values] =
    Object.entries(properties)
      .map(only)
      .find(([, all]) => all?.length === 1) ?? [];
  return name ? `(${name}=${values[0]})` : '';
}

/** Every place in `schema` by its path, with the forms that a value there may take. */
function placesIn(document, schema, root) {
  const places = new Map();
  function visit(given, path, parent, required, above = []) {
    if (!places.has(path)) places.set(path, { parent, required, forms: [] });
    const place = places.get(path);
    place.required &&= required;
    if (given.$ref && above.includes(given.$ref)) return;
    const within = [...above, given.$ref];
    const form = resolved(document, given);
    const union = form.anyOf ?? form.oneOf ?? form.allOf;
    for (const member of union ?? []) {
      const tag = union.length > 1 ? tagOf(document, resolved(document, member)) : '';
      if (tag) visit(member, path + tag, path, false, within);
      else visit(member, path, parent, required, within);
    }
    if (union) return;
    for (const type of [form.type ?? 'any'].flat()) place.forms.push({ ...form, type });
    for (const [name, property] of Object.entries(form.properties ?? {})) {
      visit(property, `${path}.${name}`, path, form.required?.includes(name) ?? false, within);
    }
    for (const inner of [form.items, form.additionalProperties]) {
      if (typeof inner === 'object') visit(inner, `${path}[]`, path, false, within);
    }
  }
  if (schema) visit(schema, root, '', true);
  return places;
}

const typeCovers = (wide, narrow) =>
  [narrow.type, 'any'].includes(wide.type) || (wide.type === 'number' && narrow.type === 'integer');

/** Whether an input of the form `now` takes the `value`, or else all, of the form `old`. */
const takes = (now, old, value) =>
  typeCovers(now, old) &&
  (value === undefined
    ? valuesOf(now) === undefined &&
      LOWER_BOUNDS.every((bound) => (now[bound] ?? -Infinity) <= (old[bound] ?? -Infinity)) &&
      UPPER_BOUNDS.every((bound) => (now[bound] ?? Infinity) >= (old[bound] ?? Infinity)) &&
      [undefined, old.pattern].includes(now.pattern)
    : (valuesOf(now)?.includes(value) ?? true));

function* inputBreaks(old, now) {
  for (const [path, { forms, parent }] of old) {
    const taken = (form) =>
      (valuesOf(form) ?? [undefined]).every((value) =>
        now.get(path).forms.some((each) => takes(each, form, value)),
      );
    if (now.has(path) && !forms.every(taken)) yield `${path} takes less`;
    else if (!now.has(path) && (parent === '' || now.has(parent))) yield `${path} is gone`;
  }
  for (const [path, { required, parent }] of now) {
    const couldBeSent = parent === '' || old.has(parent);
    if (required && couldBeSent && !old.get(path)?.required) yield `${path} is now required`;
  }
}

/** A new value of an enumeration is an addition: clients are told to expect those. */
function* answerBreaks(old, now) {
  for (const [path, { forms, parent, required }] of old) {
    const place = now.get(path);
    if (!place) {
      if (parent === '' || now.has(parent)) yield `${path} is gone`;
    } else if (required && !place.required) yield `${path} may now be missing`;
    else if (!place.forms.every((form) => forms.some((each) => typeCovers(each, form)))) {
      yield `${path} has another type`;
    }
  }
}

function inputsOf(document, { parameters = [], requestBody }) {
  const places = new Map();
  const add = (schema, root, required) => {
    for (const [path, place] of placesIn(document, schema, root)) places.set(path, place);
    if (schema) places.get(root).required = Boolean(required);
  };
  for (const each of parameters) add(each.schema, `${each.in}.${each.name}`, each.required);
  for (const [type, { schema }] of Object.entries(requestBody?.content ?? {})) {
    add(schema, type === 'application/json' ? 'body' : type, requestBody.required);
  }
  return places;
}

const answersOf = (document, { responses }) =>
  new Map(
    Object.entries(responses).flatMap(([status, { content = { none: {} } }]) =>
      Object.entries(content).flatMap(([type, { schema = {} }]) => [
        ...placesIn(document, schema, type === 'application/json' ? status : `${status} ${type}`),
      ]),
    ),
  );

export function breakingChanges(old, now) {
  const breaks = [];
  for (const [path, methods] of Object.entries(old.paths)) {
    for (const [method, was] of Object.entries(methods)) {
      const is = now.paths[path]?.[method];
      const found = is
        ? [
            ...(was.security?.length === 0 && is.security?.length !== 0 ? ['needs a token'] : []),
            ...inputBreaks(inputsOf(old, was), inputsOf(now, is)),
            ...answerBreaks(answersOf(old, was), answersOf(now, is)),
          ]
        : ['is gone'];
      breaks.push(...found.map((what) => `${method.toUpperCase()} ${path}: ${what}`));
    }
  }
  return breaks;
}

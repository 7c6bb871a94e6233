import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { memberOf } from '../json/parsed-json.js';
import type { CapabilityKind } from './capability.js';

const DRAFT = /\/draft-0[4-7]\/|\/2019-09\//;

/** Compiling a meta-schema takes a while, so each is compiled when it is first needed. */
let validators: ReturnType<typeof compileMetaSchemas> | undefined;

function compileMetaSchemas() {
  // `uniqueItems` would compare every pair of an `enum`'s values, and no provider minds a repeat.
  const compile = (ajv: Ajv, id: string) => ajv.removeKeyword('uniqueItems').getSchema(id);
  const options = { strict: false, validateFormats: false };
  return {
    earlier: compile(new Ajv(options), 'http://json-schema.org/draft-07/schema'),
    current: compile(new Ajv2020(options), 'https://json-schema.org/draft/2020-12/schema'),
  };
}

/**
 * Where a tool's `inputSchema` breaks the rules of JSON Schema, if it does: those of 2020-12, or of
 * draft 7 if it names an earlier dialect. The cost is linear, and the reason quotes no value.
 */
export function inputSchemaFlaw(tool: unknown) {
  const schema = memberOf(tool, 'inputSchema') ?? {};
  const dialect = memberOf(schema, '$schema');
  validators ??= compileMetaSchemas();
  const validate =
    validators[typeof dialect === 'string' && DRAFT.test(dialect) ? 'earlier' : 'current'];
  const error = validate?.(schema) === true ? undefined : validate?.errors?.[0];
  return error && { path: `/inputSchema${error.instancePath}`, message: error.message ?? '' };
}

/** Whether a portable gateway leaves out the capability with this text. */
export const isUnportable = (kind: CapabilityKind, text: string) =>
  kind === 'tool' && inputSchemaFlaw(JSON.parse(text)) !== undefined;

import { z } from 'zod';
import { MAX_NAME_LENGTH } from './access/person.js';
import { CAPABILITY_KINDS, MAX_IDENTIFIER_LENGTH } from './capability/capability.js';
import { MAX_SLUG_LENGTH } from './slug.js';

export const slug = z
  .string()
  .regex(
    new RegExp(String.raw`^[a-z\d]([a-z\d-]{0,${MAX_SLUG_LENGTH - 2}}[a-z\d])?$`),
    `must be 1 to ${MAX_SLUG_LENGTH} lowercase letters, digits and hyphens, ` +
      'starting and ending with a letter or digit',
  );

export const id = z.uuid().lowercase();

/** What SQL can store as text. Lengths count code points. */
export const text = (max: number) =>
  z
    .string()
    .refine(
      (value) =>
        value.length <= max || (value.length <= 2 * max && Array.from(value).length <= max),
      `must be at most ${max} characters`,
    )
    .refine(
      (value) => value.isWellFormed() && !value.includes('\0'),
      "can't contain a NUL or half of a character",
    )
    .meta({ maxLength: max });

export const label = (max: number) =>
  text(max)
    .trim()
    .min(1, "can't be empty")
    .regex(/^\P{Cc}*$/u, 'must be one line, without control characters');

/** What people call a thing. */
export const name = label(MAX_NAME_LENGTH);

/** An index, a size or a revision in a query or a path. */
export const count = z
  .string()
  .regex(/^\d{1,15}$/, 'must be a whole number')
  .transform(Number);

export const time = z.iso.datetime({
  offset: true,
  error: 'must be an RFC 3339 time, such as 2026-03-01T09:30:00Z',
});

/** No event lies outside this range, and PostgreSQL cannot read every year that is. */
export const TIME_RANGE = { min: 0, max: Date.UTC(10_000, 0) - 1 } as const;

/** A time in a query, where an unescaped "+" arrives as a space. It comes out in UTC. */
export const instant = z
  .string()
  .overwrite((value) => value.toUpperCase().replace(/ (\d\d:\d\d)$/, '+$1'))
  .pipe(time)
  .transform((given) => Math.min(Math.max(Date.parse(given), TIME_RANGE.min), TIME_RANGE.max))
  .transform((ms) => new Date(ms).toISOString())
  .meta({ format: 'date-time' });

export const sha256 = z.string().regex(/^[\da-f]{64}$/, 'must be 64 lowercase hexadecimal digits');

export const capabilityKind = z.enum(CAPABILITY_KINDS);

export const capabilityName = text(MAX_IDENTIFIER_LENGTH);

export const capabilityRef = z.strictObject({ kind: capabilityKind, name: capabilityName });

export const callerType = z.enum(['user', 'service_account']);

/** Passed through untouched: parsing it as an object would drop keys such as `__proto__`. */
export const definition = z.unknown().describe('The definition that was hashed.');

/** An object that the OpenAPI document names, as the client's types then do. */
export const component = <Shape extends z.ZodRawShape>(id: string, shape: Shape) =>
  z.object(shape).meta({ id });

export const list = <Item extends z.ZodType>(item: Item) => z.array(item).readonly();

/** The values that the fields of `Shape` have once they are parsed. */
export type Fields<Shape extends z.ZodRawShape> = Readonly<z.output<z.ZodObject<Shape>>>;

export const positive = count.refine((size) => size > 0, 'must be 1 or more');

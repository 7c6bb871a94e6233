import stringify from 'fast-json-stable-stringify';

/**
 * RFC 8785 canonical JSON, of a value that JSON can hold. Fingerprints and audit leaves are made of
 * it, so no byte of its output may ever change.
 */
export const canonical = (value: unknown): string => stringify(value);

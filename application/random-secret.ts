import { randomBytes } from 'node:crypto';

/** 32 random bytes, after a prefix by which scanners and people can recognise the kind. */
export const randomSecret = (prefix = '') => prefix + randomBytes(32).toString('base64url');

import { z } from 'zod';
import { eventType, factLog, type EventOf, type Shape } from '../events.js';

/** Keys are named by their ids, which give nothing away. The counts are of one run. */
const rotationSchema = z.object({
  key: z.string(),
  previous: z.string(),
  resealed: z.number(),
  unreadable: z.number(),
});
export type KeyRotation = Shape<typeof rotationSchema>;

const EVENTS = { EncryptionKeyRotated: eventType(1, rotationSchema) };
type EncryptionKeyRotated = EventOf<typeof EVENTS>;

/** The one stream `encryption-key`. No decision loads it. */
export const keyRotations = factLog('encryption', EVENTS, ({ data }) => ({
  action: 'encryption_key.rotate',
  target: { type: 'encryption_key', id: data.key },
}));

export const KEY_ROTATIONS_ID = 'key';

/** A rotation that reseals nothing is recorded only if no earlier run recorded its key. */
export const rotated = (
  last: EncryptionKeyRotated | undefined,
  data: KeyRotation,
): EncryptionKeyRotated | undefined =>
  data.resealed > 0 || last?.data.key !== data.key
    ? { type: 'EncryptionKeyRotated', data }
    : undefined;

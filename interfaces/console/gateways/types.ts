import type { gatewayDetailSchema } from '../../api/gateways/schemas.js';
import type { Answer } from '../api/client.js';
import type { Gateway } from '../api/types.js';

export type GatewayDetail = Answer<typeof gatewayDetailSchema>;
export type Serving = GatewayDetail['serving'][number];
export type Grant = NonNullable<Gateway['grants']>[number];

/** One that has just been added is not yet bound to a registration. */
export type Selection = Omit<Gateway['servers'][number], 'serverId'> & { serverId?: string };

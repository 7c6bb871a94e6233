// The answers that several sections show. One that only one section shows is named there.
import type {
  invitationSchema,
  meSchema,
  personSchema,
  teamSchema,
} from '../../api/access/schemas.js';
import type { gatewaySchema } from '../../api/gateways/schemas.js';
import type { capabilitySchema, serverSchema } from '../../api/servers/schemas.js';
import type { Answer } from './client.js';

export type Me = Answer<typeof meSchema>;
export type Person = Answer<typeof personSchema>;
export type Invitation = Answer<typeof invitationSchema>;
export type Team = Answer<typeof teamSchema>;
export type Server = Answer<typeof serverSchema>;
export type Gateway = Answer<typeof gatewaySchema>;
export type Capability = Answer<typeof capabilitySchema>;
export type CapabilityKind = Capability['kind'];
export type TeamPermission = Team['permissions'][number];
export type PlatformPermission = Me['platformPermissions'][number];

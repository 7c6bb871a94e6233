import type { AddressPolicy } from '../domain/address/address-policy.js';
import type { Commands } from './command.js';
import type { Connections } from './oauth/connections.js';
import type { Log } from './ports/log.js';
import type { Profiles } from './ports/profiles.js';
import type { Secrets } from './ports/secrets.js';
import type { LiveSnapshot } from './ports/snapshot.js';
import type { Upstream } from './ports/upstream.js';

/** What use cases work with. */
export interface Services {
  readonly commands: Commands;
  readonly snapshot: LiveSnapshot;
  readonly upstream: Upstream;
  readonly secrets: Secrets;
  readonly connections: Connections;
  readonly profiles: Profiles;
  readonly addressPolicy: () => AddressPolicy;
  readonly log: Log;
}

import type { WireFeature } from '../feature.js';
import { access } from './access.js';
import { audit } from './audit.js';
import { clientSignIn } from './client-sign-in.js';
import { webConsole } from './console.js';
import { controlPort } from './control-port.js';
import { health } from './health.js';
import { oauth } from './oauth.js';
import { projections } from './projections.js';
import { registry } from './registry.js';
import { review } from './review.js';
import { SERVING_FEATURES } from './serving.js';
import { signIn } from './sign-in.js';
import { webhooks } from './webhooks.js';

export const FEATURES: readonly WireFeature[] = [
  projections,
  access,
  signIn,
  clientSignIn,
  registry,
  health,
  oauth,
  review,
  webhooks,
  ...SERVING_FEATURES,
  audit,
  controlPort,
  webConsole,
];

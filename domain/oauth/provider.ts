import { z } from 'zod';
import { previous, same } from '../changes.js';
import { aggregate, eventType, type AuditNote, type EventOf, type Shape } from '../events.js';
import { conflict, invalid, notFound, slugTaken } from '../refusal.js';
import {
  authorizationServerSchema,
  clientSchema,
  type AuthorizationServer,
  type ProviderRef,
} from './settings.js';

const settings = authorizationServerSchema.extend({ ...clientSchema.shape, name: z.string() });
export type ProviderSettings = Shape<typeof settings>;

/** An OAuth app that a platform admin has configured, for servers to use. */
export interface Provider extends ProviderSettings {
  readonly id: string;
  readonly slug: string;
}

export type Providers = ReadonlyMap<string, Provider>;

const EVENTS = {
  ProviderCreated: eventType(1, z.object({ providerId: z.string(), slug: z.string(), settings })),
  /** This event holds all the settings, since one may have been taken away. */
  ProviderChanged: eventType(1, settings),
  ProviderDeleted: eventType(1, z.object({})),
};
export type ProviderEvent = EventOf<typeof EVENTS>;

function evolve(state: Provider | undefined, { type, data }: ProviderEvent): Provider | undefined {
  switch (type) {
    case 'ProviderCreated':
      return { ...data.settings, id: data.providerId, slug: data.slug };
    case 'ProviderChanged':
      return state && { ...data, id: state.id, slug: state.slug };
    case 'ProviderDeleted':
      return undefined;
  }
}

function audit(event: ProviderEvent, state: Provider | undefined): AuditNote | undefined {
  const provider = state ?? evolve(state, event);
  if (provider === undefined) return undefined;
  const target = { type: 'provider', id: provider.id, slug: provider.slug };
  switch (event.type) {
    case 'ProviderCreated':
      return { action: 'provider.create', target };
    case 'ProviderChanged':
      return { action: 'provider.update', target, before: previous(provider, event.data) };
    case 'ProviderDeleted':
      return { action: 'provider.delete', target, before: { name: provider.name } };
  }
}

/** `provider-<slug>` */
export const providers = aggregate('provider', EVENTS, { initial: undefined, evolve, audit });

export const providerSecretOwner = (providerId: string) => `provider:${providerId}`;

/** The very provider that was chosen, and never a later one that has taken its slug. */
export function chosenProvider(all: Providers, { provider, providerId }: ProviderRef) {
  const found = all.get(provider);
  return found?.id === providerId ? found : undefined;
}

function requireCoherent({ issuer, sendsIssuer, tokenMethod, secretId }: ProviderSettings) {
  if (sendsIssuer && issuer === undefined) throw invalid('issuer', 'is required with sendsIssuer');
  if (tokenMethod !== 'none' && secretId === undefined) {
    throw invalid('clientSecret', 'is required, unless tokenMethod is "none"');
  }
}

export function createProvider(
  state: Provider | undefined,
  data: { providerId: string; slug: string; settings: ProviderSettings },
): ProviderEvent[] {
  if (state) throw slugTaken(data.slug);
  requireCoherent(data.settings);
  return [{ type: 'ProviderCreated', data }];
}

function existing(state: Provider | undefined, id: string): Provider {
  if (state?.id !== id) throw notFound('provider');
  return state;
}

const secretGoesTo = ({ tokenUrl, revocationUrl }: AuthorizationServer) =>
  [tokenUrl, revocationUrl ?? tokenUrl].map((url) => new URL(url).origin);

/** A stored secret was entered for one client at certain origins, and goes nowhere else. */
export function changeProvider(
  state: Provider | undefined,
  providerId: string,
  wanted: Partial<ProviderSettings>,
): ProviderEvent[] {
  const { id, slug, ...current } = existing(state, providerId);
  const data = { ...current, ...wanted };
  if (data.tokenMethod === 'none') data.secretId = undefined;
  if (same(data, current)) return [];
  requireCoherent(data);
  const isMoved = secretGoesTo(data).some((origin) => !secretGoesTo(current).includes(origin));
  const keepsSecret = data.secretId !== undefined && data.secretId === current.secretId;
  if (keepsSecret && (isMoved || data.clientId !== current.clientId)) {
    const message = 'the client or its endpoints have changed, so enter the secret again';
    throw invalid('clientSecret', message, 'client_secret_required');
  }
  return [{ type: 'ProviderChanged', data }];
}

/** `usedBy` are the slugs of the servers that depend on it. */
export function removeProvider(
  state: Provider | undefined,
  providerId: string,
  usedBy: readonly string[],
): ProviderEvent[] {
  const { slug } = existing(state, providerId);
  if (usedBy.length > 0) {
    const message = `The provider "${slug}" is used by ${usedBy.join(', ')}. Change those first.`;
    throw conflict('provider_in_use', message, { servers: usedBy });
  }
  return [{ type: 'ProviderDeleted', data: {} }];
}

import { SERVER_DEFAULTS } from '../../../../domain/server/settings.js';
import type { Server, ServerEdit } from '../../api.js';
import { fieldError, type useForm } from '../../ui/form.js';
import { allowancesOf, allowanceValues } from './allowance-values.js';
import { secretAuthOf, secretRows } from './rows.js';

type OAuth = Extract<Server['auth'], { mode: 'oauth' }>;
type ClientOption = Pick<OAuth['client'], 'source' | 'provider'>;

export const CLIENT_SOURCES: Record<ClientOption['source'], string> = {
  metadata_document: 'Automatic: this installation’s client metadata document',
  registration: 'Automatic: register a client',
  provider: 'Use platform provider',
  entered: 'Enter a client ID and secret',
};

/** One way to get a client, as the value of a radio button. */
export const clientKey = ({ source, provider }: ClientOption) =>
  source === 'provider' ? `provider:${provider}` : source;

type Defaults = typeof SERVER_DEFAULTS;
type Switches = { [Key in keyof Defaults as Defaults[Key] extends boolean ? Key : never]: boolean };

/** The settings that are on or off, which the form holds just as the API does. */
const switchesOf = (from: Switches) =>
  Object.fromEntries(
    Object.entries(SERVER_DEFAULTS)
      .filter(([, value]) => typeof value === 'boolean')
      .map(([key]) => [key, from[key as keyof Switches]]),
  ) as Switches;

/** The form's fields for `server`, or for a new one. */
export function valuesOf(server?: Server) {
  const { description, timeoutSeconds, userAuthorization } = server ?? SERVER_DEFAULTS;
  const auth = server?.auth;
  const oauth = auth?.mode === 'oauth' ? auth : undefined;
  return {
    name: server?.name ?? '',
    slug: server?.slug ?? '',
    team: server?.team ?? '',
    url: server?.url ?? '',
    description,
    timeoutSeconds: String(timeoutSeconds),
    ...switchesOf(server ?? SERVER_DEFAULTS),
    ...allowanceValues(server),
    'auth.mode': auth?.mode ?? 'none',
    secrets: secretRows(auth),
    'auth.client.source': oauth ? clientKey(oauth.client) : 'entered',
    'auth.client.clientId': oauth?.client.source === 'entered' ? (oauth.client.clientId ?? '') : '',
    'auth.client.clientSecret': '',
    'auth.client.tokenMethod': (oauth?.client.tokenMethod ?? '') as
      NonNullable<OAuth['client']['tokenMethod']> | '',
    'auth.scopes': [...(oauth?.scopes ?? [])],
    otherScopes: '',
    'auth.sendResourceIndicator': oauth?.sendResourceIndicator ?? true,
    'userAuthorization.provider': userAuthorization?.provider ?? '',
    'userAuthorization.scopes': userAuthorization?.scopes.join(' ') ?? '',
  };
}

export type Values = ReturnType<typeof valuesOf>;
export type ServerForm = Pick<
  ReturnType<typeof useForm<Values, unknown>>,
  'values' | 'set' | 'field' | 'errorAt'
>;

export const BLAME = {
  invalid_url: 'url',
  address_not_allowed: 'url',
} as const;

const words = (text: string) => text.split(/[\s,]+/).filter((word) => word !== '');

function clientOf(values: Values) {
  const source = values['auth.client.source'];
  if (source === 'metadata_document') return { source } as const;
  if (source === 'registration') return { source } as const;
  if (source !== 'entered')
    return { source: 'provider', provider: source.replace('provider:', '') } as const;
  return {
    source,
    clientId: values['auth.client.clientId'],
    clientSecret: values['auth.client.clientSecret'] || undefined,
    tokenMethod: values['auth.client.tokenMethod'] || undefined,
  } as const;
}

function authOf(values: Values): ServerEdit['auth'] {
  const mode = values['auth.mode'];
  if (mode === 'none') return { mode };
  if (mode === 'header') return secretAuthOf(values.secrets);
  const unlisted = words(values.otherScopes);
  return {
    mode,
    client: clientOf(values),
    scopes: [...values['auth.scopes'], ...unlisted],
    allowUnlistedScopes: unlisted.length > 0 || undefined,
    sendResourceIndicator: values['auth.sendResourceIndicator'],
  };
}

export function settingsOf(values: Values) {
  const { name, url, description } = values;
  if (!/^\d+$/.test(values.timeoutSeconds.trim())) {
    throw fieldError('timeoutSeconds', 'must be a whole number of seconds');
  }
  const provider = values['auth.mode'] === 'oauth' ? '' : values['userAuthorization.provider'];
  const scopes = words(values['userAuthorization.scopes']);
  return {
    name,
    url,
    description,
    ...switchesOf(values),
    ...allowancesOf(values),
    timeoutSeconds: Number(values.timeoutSeconds),
    auth: authOf(values),
    userAuthorization: provider ? { provider, scopes } : null,
  } satisfies ServerEdit;
}

import { Link } from 'wouter';
import type { TokenMethod } from '../../../domain/oauth/settings.js';
import { secretPlaces } from '../../../domain/server/settings.js';
import { path, type Server } from '../api.js';
import { Copyable } from '../ui/code.js';
import { Facts } from '../ui/page.js';
import { Text } from '../ui/text.js';

export const AUTH_MODES: Record<Server['auth']['mode'], string> = {
  none: 'None',
  header: 'Static header',
  oauth: 'Sign-in with OAuth, per person',
};

export const TOKEN_METHODS: Record<TokenMethod, string> = {
  client_secret_basic: 'Secret in a Basic header',
  client_secret_post: 'Secret in the request’s body',
  none: 'No secret (a public client)',
};

export const Scopes = ({ scopes, none }: { scopes: readonly string[]; none?: string }) =>
  scopes.length > 0 ? <Text mono>{scopes.join(' ')}</Text> : (none ?? 'The default access');

/** Where a server is, and with which credentials it is called. */
export function ConnectionFacts({ server }: { server: Server }) {
  const { slug, description, team, url, auth, userAuthorization, sendIdentityToken } = server;
  const scopes = auth.mode === 'oauth' ? auth.scopes : userAuthorization?.scopes;
  return (
    <Facts
      facts={{
        Description: description !== '' && <Text lines>{description}</Text>,
        Slug: <code>{slug}</code>,
        Team: <Link href={path`/teams/${team}`}>{team}</Link>,
        URL: <Copyable text={url} label="URL" />,
        Authentication: AUTH_MODES[auth.mode],
        Secrets: auth.mode === 'header' && (
          <Text mono>
            {secretPlaces(auth)
              .map(({ name, in: where }) => (where ? `?${name}=` : name))
              .join(', ')}
          </Text>
        ),
        'Signs in at': auth.mode === 'oauth' && <Text mono>{auth.authorizationServer.issuer}</Text>,
        Provider: userAuthorization?.provider,
        Scopes: scopes && <Scopes scopes={scopes} />,
        'Identity token': sendIdentityToken ? 'Sent with each call' : 'Not sent',
      }}
    />
  );
}

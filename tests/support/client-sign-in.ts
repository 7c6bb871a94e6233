import { hash, randomBytes } from 'node:crypto';

/** Nothing listens here. Browsers stop at it, and the test reads the answer from the address. */
export const CALLBACK = 'https://client.example.com/callback';

/** What an official SDK client keeps between runs. `sentTo` is where it sent its person. */
export function memoryAuthProvider(metadata = {}, kept = {}) {
  return {
    kept,
    redirectUrl: CALLBACK,
    clientMetadata: {
      client_name: 'Test agent',
      redirect_uris: [CALLBACK],
      grant_types: ['authorization_code', 'refresh_token'],
      token_endpoint_auth_method: 'none',
      ...metadata,
    },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
    invalidateCredentials: () => void (kept.tokens = undefined),
    redirectToAuthorization: (url) => void (kept.sentTo = url),
  };
}

/** Answers the consent page at `url` in a signed-in `browser`. Gives the query that comes back. */
export async function consent(browser, url, fields = {}, until = CALLBACK) {
  const page = await browser.open(url);
  const answer = await browser.submit(page, { decision: 'allow', ...fields }, { until });
  return new URL(answer.location).searchParams;
}

const defined = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));

/** A bare OAuth client of the installation at `url`, for what an SDK would not send. */
export function oauthClient(url, client_id, slug) {
  const code_verifier = randomBytes(32).toString('base64url');
  const resource = `${url}/mcp/${slug}`;
  async function post(path, fields, headers = {}) {
    const body = defined({ client_id, ...fields });
    const response = await fetch(url + path, { method: 'POST', headers, body });
    const text = await response.text();
    return { status: response.status, headers: response.headers, ...(text && JSON.parse(text)) };
  }
  const client = {
    id: client_id,
    post,
    authorizeUrl: (fields = {}) =>
      `${url}/oauth/authorize?${defined({
        client_id,
        resource,
        response_type: 'code',
        redirect_uri: CALLBACK,
        code_challenge: hash('sha256', code_verifier, 'base64url'),
        code_challenge_method: 'S256',
        ...fields,
      }).toString()}`,
    code: async (browser) => (await consent(browser, client.authorizeUrl())).get('code'),
    exchange: (code, fields = {}, headers = {}) =>
      post(
        '/oauth/token',
        { grant_type: 'authorization_code', code, code_verifier, resource, ...fields },
        headers,
      ),
    refresh: ({ refresh_token }, fields = {}) =>
      post('/oauth/token', { grant_type: 'refresh_token', refresh_token, ...fields }),
    signIn: async (browser) => client.exchange(await client.code(browser)),
  };
  return client;
}

export async function register(url, metadata) {
  const response = await fetch(`${url}/oauth/register`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: typeof metadata === 'string' ? metadata : JSON.stringify(metadata),
  });
  return { status: response.status, headers: response.headers, ...(await response.json()) };
}

export async function registeredClient(url, slug, metadata = {}) {
  const { client_id } = await register(url, memoryAuthProvider(metadata).clientMetadata);
  return oauthClient(url, client_id, slug);
}

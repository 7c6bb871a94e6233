import { looksLikeKey } from '../../../domain/import/secrecy.js';
import { lastFour } from '../../../domain/server/header-rules.js';
import { placeKey, secretPlaces, type SecretPlace } from '../../../domain/server/settings.js';
import type { Server, ServerEdit } from '../../client/types.js';
import { WITHHELD } from '../input-file.js';
import { CLIENT_SECRET } from './entries.js';
import type { AuthEntry, SecretName } from './file-schema.js';
import { Problems, type Path, type Problem } from './problems.js';
import type { Planning } from './step.js';

/** Takes the place of a secret in a preview, which stores nothing and sends it nowhere. */
const STAND_IN = 'not-read';

/** Whether the stored secret could be `value`. Absent if none is stored that may be kept. */
type Stored = ((value: string) => boolean) | undefined;

/** A stored value goes to no other origin, so a move needs it again. */
function storedValue(server: Server | undefined, url: string, place: SecretPlace): Stored {
  if (server?.auth.mode !== 'header' || !server.auth.valueSet) return undefined;
  if (new URL(server.url).origin !== new URL(url).origin) return undefined;
  const places = secretPlaces<SecretPlace & { lastFour?: string }>(server.auth);
  const shown = places.find((each) => placeKey(each) === placeKey(place));
  return shown && ((value) => lastFour(value) === shown.lastFour);
}

/** Nothing is shown of a client secret. Another URL may have another authorization server. */
function storedClientSecret(server: Server | undefined, url: string, clientId: string): Stored {
  const client = server?.auth.mode === 'oauth' ? server.auth.client : undefined;
  const isStored = client?.source === 'entered' && client.clientId === clientId && client.secretSet;
  return isStored ? () => server?.url === url : undefined;
}

/** The `auth` for the API, with a value for each secret that is to be `sent` and for no other. */
export function withSecrets(
  { cli, options }: Planning,
  { auth, url }: { auth: AuthEntry; url: string },
  server: Server | undefined,
  path: Path,
) {
  const sent: { name: string; env: string }[] = [];
  const problems: Problem[] = [];

  function valueOf(name: string, { env }: SecretName, stored: Stored, ...at: Path) {
    const refuse = (why: string) => {
      const variable = looksLikeKey(env) ? 'that it names' : env;
      problems.push({ path: [...path, 'auth', ...at], message: `the variable ${variable} ${why}` });
      return undefined;
    };
    if (WITHHELD.test(env)) return refuse("is mcp-ledger's own, and is sent to no server");
    if (stored && options.keepSecrets) return undefined;
    const given = Object.hasOwn(cli.env, env) ? cli.env[env]?.trim() : undefined;
    const value = options.keepSecrets && options.dryRun ? STAND_IN : given;
    if (!value) {
      const way = stored ? '. To keep the stored secret, pass --keep-secrets' : '';
      return refuse(`is not set, or is empty${way}`);
    }
    if (!/^[\t -~]+$/.test(value)) return refuse('must hold printable ASCII on one line');
    if (stored?.(value) && !options.rotateSecrets) return undefined;
    sent.push({ name, env });
    return value;
  }

  function resolved(): ServerEdit['auth'] {
    if (auth.mode === 'none') return auth;
    if (auth.mode === 'header') {
      const read = (place: SecretPlace & { value: SecretName }, ...at: Path) =>
        valueOf(place.name, place.value, storedValue(server, url, place), ...at, 'value');
      const value = read(auth);
      const more = auth.more?.map((each, index) => ({ ...each, value: read(each, 'more', index) }));
      return { ...auth, value, more };
    }
    const { client, sendResourceIndicator = true } = auth;
    if (client?.source !== 'entered') return { ...auth, client, sendResourceIndicator };
    const stored = storedClientSecret(server, url, client.clientId);
    const clientSecret =
      client.clientSecret &&
      valueOf(CLIENT_SECRET, client.clientSecret, stored, 'client', 'clientSecret');
    return { ...auth, client: { ...client, clientSecret }, sendResourceIndicator };
  }

  const result = { auth: resolved(), sent };
  if (problems.length > 0) throw new Problems(problems);
  return result;
}

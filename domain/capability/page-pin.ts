// What the definition of an App's page says of it. The console runs this file.
import { isRecord, keysOf, memberOf } from '../json/parsed-json.js';

/** A page's definition holds its pin under this key of `_meta`, where no server can put one. */
export const PIN_KEY = 'mcp-ledger/page';

export const pinOf = (definition: unknown) => memberOf(memberOf(definition, '_meta'), PIN_KEY);

const entriesOf = (value: unknown) =>
  keysOf(value)
    .map((key) => [key, memberOf(value, key)] as const)
    .filter(([, member]) => member !== undefined && member !== null && member !== false);

/** What a page asks of its host, in its listing or in its contents. An origin names its list. */
export function grantsOf(definition: unknown) {
  const uis = [memberOf(definition, '_meta'), pinOf(definition)].map((at) => memberOf(at, 'ui'));
  const within = (key: string) => uis.flatMap((ui) => entriesOf(memberOf(ui, key)));
  const origins = within('csp').flatMap(([list, named]) =>
    [named].flat().flatMap((origin) => (typeof origin === 'string' ? `${origin} (${list})` : [])),
  );
  return {
    permissions: [...new Set(within('permissions').map(([name]) => name))],
    origins: [...new Set(origins)],
  };
}

const TEXT_NOT_SHOWN =
  "The page's own text is not shown here, and nothing has searched it. Its SHA-256 stands for it.";

/** What a reviewer should know of `definition` if it is a page's. The sentences quote the server. */
export function pageRemarks(definition: unknown): string[] {
  const pin = pinOf(definition);
  if (!isRecord(pin) || typeof pin.size !== 'number') return [];
  const { permissions, origins } = grantsOf(definition);
  return [
    `An App's page of ${pin.size} bytes. ${TEXT_NOT_SHOWN}`,
    `Permissions that it asks for: ${permissions.join(', ') || 'none'}.`,
    `Origins that it may reach: ${origins.join(', ') || 'none'}.`,
  ];
}

const HASH_PATH = `/_meta/${PIN_KEY.replace('/', '~1')}/sha256`;

/** The same for an edit, which may bring a whole page or another text of one. */
export function editRemarks({ path, after }: { path: string; after?: unknown }): string[] {
  if (path === '') return pageRemarks(after);
  if (path === '/_meta') return pageRemarks({ _meta: after });
  return path === HASH_PATH && after !== undefined ? [TEXT_NOT_SHOWN] : [];
}

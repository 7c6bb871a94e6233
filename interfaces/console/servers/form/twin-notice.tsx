import { twinOf, twinWarning } from '../../../../domain/import/twins.js';
import { useItems } from '../../api.js';
import { Notice } from '../../ui/notice.js';
import type { Row } from './rows.js';

/** Warns, before anything is saved, that the team may have this server already. */
export function TwinNotice({
  team,
  url,
  query,
  own = '',
}: {
  team: string;
  url: string;
  query: readonly Row[];
  own?: string | undefined;
}) {
  const registered = useItems('/servers', { team }).data ?? [];
  const parameters = query
    .filter(({ name }) => name.trim())
    .map(({ name, value }) => [name.trim(), value] as const);
  const twin = twinOf(
    { team, slug: own, url: url.trim(), query: Object.fromEntries(parameters) },
    registered,
  );
  return (
    twin && (
      <Notice tone="warn" title="The team may have this server already">
        {twinWarning(twin)}
      </Notice>
    )
  );
}

import { twinOf, twinWarning } from '../../../../domain/import/twins.js';
import { useItems } from '../../api.js';
import { Notice } from '../../ui/notice.js';

/** Warns, before anything is saved, that the team may have this server already. */
export function TwinNotice({
  team,
  url,
  own = '',
}: {
  team: string;
  url: string;
  own?: string | undefined;
}) {
  const registered = useItems('/servers', { team }).data ?? [];
  const twin = twinOf({ team, slug: own, url: url.trim() }, registered);
  return (
    twin && (
      <Notice tone="warn" title="The team may have this server already">
        {twinWarning(twin)}
      </Notice>
    )
  );
}

import type { CatalogEntry } from '../api.js';
import { Definition } from '../diff/tree.js';
import { CapabilityName, Hints, KINDS } from '../ui/capability.js';
import { Fingerprint } from '../ui/code.js';
import { DialogLink } from '../ui/dialog.js';
import { Facts } from '../ui/page.js';

/** A capability's name, which opens its whole definition. */
export function DefinitionLink({ entry }: { entry: CatalogEntry }) {
  const { server, kind, name, fingerprint, definition } = entry;
  return (
    <DialogLink title={name} label={<CapabilityName kind={kind} name={name} />}>
      <Facts
        facts={{
          Server: server,
          Kind: (
            <span className="row">
              {KINDS[kind].one}
              <Hints definition={definition} />
            </span>
          ),
          Fingerprint: <Fingerprint value={fingerprint} />,
        }}
      />
      <Definition value={definition} />
    </DialogLink>
  );
}

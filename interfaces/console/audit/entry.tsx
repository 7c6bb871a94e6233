import type { AuditEntry } from '../api.js';
import { fieldOf } from '../ui/capability.js';
import { capitalised } from '../ui/format.js';
import { Text } from '../ui/text.js';

const ID_SHOWN = 8;

const typeLabel = (type: string) => capitalised(type.replaceAll('_', ' '));

/** The name that the event gives: of the capability, key or account that it is about. */
function nameIn({ after, before }: AuditEntry) {
  const name = fieldOf(after, 'name') ?? fieldOf(before, 'name');
  return typeof name === 'string' ? name : undefined;
}

export function Target({ entry }: { entry: AuditEntry }) {
  const { target, targetName, action } = entry;
  const known = targetName ?? target.slug ?? (target.type === 'team' ? target.id : undefined);
  const detail = known === undefined || action.startsWith('capability.') ? nameIn(entry) : '';
  return (
    <>
      <span className="muted">{typeLabel(target.type)}</span> <Text>{known ?? ''}</Text>
      {known && detail && <span className="muted"> · </span>}
      {detail && <Text mono={known !== undefined}>{detail}</Text>}
      {!known && !detail && target.type !== 'platform' && (
        <Text mono>{target.id.slice(0, ID_SHOWN)}</Text>
      )}
    </>
  );
}

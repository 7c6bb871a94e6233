import { Link } from 'wouter';
import { path, useApi, withQuery, type AuditEntry } from '../api.js';
import { fieldOf } from '../ui/capability.js';
import { Json } from '../ui/code.js';
import { Dialog } from '../ui/dialog.js';
import { actorOf, capitalised } from '../ui/format.js';
import { Facts } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Text, Time } from '../ui/text.js';
import { ProofCard } from './proof.js';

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

const Values = ({ label, value }: { label: string; value: unknown }) =>
  value !== undefined &&
  JSON.stringify(value) !== '{}' && (
    <div className="stack tight">
      <h3>{label}</h3>
      <Json value={value} label={label.toLowerCase()} />
    </div>
  );

function Details({ entry }: { entry: AuditEntry }) {
  const { at, actor, target, team, server, requestId } = entry;
  return (
    <>
      <Facts
        facts={{
          Action: <code>{entry.action}</code>,
          Time: <Time at={at} exact />,
          Actor: (
            <span className="row">
              <Text>{actorOf(entry)}</Text>
              <Link href={withQuery('/audit', { actor })}>All by this actor</Link>
            </span>
          ),
          Target: (
            <span className="row">
              <span>
                <Target entry={entry} />
              </span>
              <Link href={withQuery('/audit', { target: target.id })}>All about it</Link>
              {target.type === 'gateway' && target.slug && (
                <Link href={withQuery(path`/gateways/${target.slug}/past`, { at })}>
                  What it could serve then
                </Link>
              )}
            </span>
          ),
          Team: team,
          Server: server && <Link href={path`/servers/${server}/history`}>{server}</Link>,
          Request: (
            <Link href={withQuery('/audit', { requestId })}>
              <Text mono>{requestId}</Text>
            </Link>
          ),
        }}
      />
      <div className="columns">
        <Values label="Before" value={entry.before} />
        <Values label={entry.before === undefined ? 'Recorded' : 'After'} value={entry.after} />
      </div>
    </>
  );
}

interface EntryDialogProps {
  readonly index: string;
  /** The entry, if the list has it. Any other entry is read from its proof. */
  readonly listed: AuditEntry | undefined;
  readonly onClose: () => void;
}

export function EntryDialog({ index, listed, onClose }: EntryDialogProps) {
  const proof = useApi('/audit/entries/{index}/proof', { index });
  const leaf = proof.data?.entry?.leaf;
  const proved = listed || leaf === undefined ? undefined : (JSON.parse(leaf) as AuditEntry);
  // No leaf holds a name. Any entry of the same request and target has the same people.
  const alike = { requestId: proved?.requestId, target: proved?.target.id, limit: 1 };
  const named = useApi('/audit', alike, { enabled: !!proved }).data?.items[0];
  const entry = proved
    ? { ...proved, actorName: named?.actorName, targetName: named?.targetName }
    : listed;
  return (
    <Dialog wide title={`Entry ${index}`} onClose={onClose}>
      {entry && <Details entry={entry} />}
      <Loaded query={proof}>
        {(found) => (
          <ProofCard proof={found} file={`entry-${index}.json`}>
            Links this entry to the signed checkpoint.
          </ProofCard>
        )}
      </Loaded>
    </Dialog>
  );
}

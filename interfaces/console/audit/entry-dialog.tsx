import { Link } from 'wouter';
import { path, useApi, withQuery, type AuditEntry } from '../api.js';
import { gatewayHref } from '../gateways/address.js';
import { Json } from '../ui/code.js';
import { Dialog } from '../ui/dialog.js';
import { capitalised } from '../ui/format.js';
import { Facts } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Text, TextIn, Time } from '../ui/text.js';
import { ProofCard } from './proof.js';

const typeLabel = (type: string) => capitalised(type.replaceAll('_', ' '));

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
  const existedAt = entry.action === 'gateway.delete' ? undefined : at;
  return (
    <>
      <TextIn as="p" text={entry.summary} />
      <Facts
        facts={{
          Action: <code>{entry.action}</code>,
          Time: <Time at={at} exact />,
          Actor: (
            <span className="row">
              <Text>{entry.actorLabel}</Text>
              <Link href={withQuery('/audit', { actor })}>All by this actor</Link>
            </span>
          ),
          Target: (
            <span className="row">
              <span>
                <span className="muted">{typeLabel(target.type)}</span>{' '}
                <Text>{entry.targetLabel}</Text>
              </span>
              <Link href={withQuery('/audit', { target: target.id })}>All about it</Link>
              {target.type === 'gateway' && target.slug && (
                <Link
                  href={gatewayHref({ ...target, slug: target.slug }, '/past', { at: existedAt })}
                >
                  What it could serve {existedAt ? 'then' : 'until then'}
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

export function EntryDialog({ index, onClose }: { index: string; onClose: () => void }) {
  const entry = useApi('/audit/entries/{index}', { index });
  const proof = useApi('/audit/entries/{index}/proof', { index });
  return (
    <Dialog wide title={`Entry ${index}`} onClose={onClose}>
      <Loaded query={entry}>{(found) => <Details entry={found} />}</Loaded>
      {entry.data && (
        <Loaded query={proof}>
          {(found) => (
            <ProofCard proof={found} file={`entry-${index}.json`}>
              Links this entry to the signed checkpoint.
            </ProofCard>
          )}
        </Loaded>
      )}
    </Dialog>
  );
}

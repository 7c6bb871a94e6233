import { useState } from 'react';
import { path, usePages, type Capability } from '../api.js';
import { Edits } from '../diff/edit-view.js';
import { Definition } from '../diff/tree.js';
import { Byline } from '../history/timeline.js';
import { Badge } from '../ui/badge.js';
import { LinkButton } from '../ui/button.js';
import { Hints, KINDS, type CapabilityRef } from '../ui/capability.js';
import { Fingerprint, Json } from '../ui/code.js';
import { Dialog } from '../ui/dialog.js';
import { Segmented } from '../ui/filters.js';
import { Notice } from '../ui/notice.js';
import { Loaded, MorePages } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { CapabilityBadge } from './badges.js';

const STEPS_AT_ONCE = 20;

const VIEWS = { definition: 'Definition', json: 'JSON', history: 'Its history' };

function Steps({ slug, kind, name }: CapabilityRef & { slug: string }) {
  const steps = usePages('/servers/{slug}/capabilities/timeline', {
    slug,
    kind,
    name,
    limit: STEPS_AT_ONCE,
  });
  return (
    <Loaded query={steps}>
      {(items) => (
        <div className="stack changes">
          {items.map((step) => (
            <article key={step.revision} className="card">
              <div className="row change-header">
                <h3>{step.summary}</h3>
                {step.why && <Text>{step.why}</Text>}
                <span className="push muted small">
                  <Byline happened={step} />
                </span>
              </div>
              <Edits edits={step.edits ?? []} />
            </article>
          ))}
          <MorePages pages={steps} />
        </div>
      )}
    </Loaded>
  );
}

interface CapabilityDialogProps {
  readonly slug: string;
  readonly capability: Capability;
  readonly onClose: () => void;
}

export function CapabilityDialog({ slug, capability, onClose }: CapabilityDialogProps) {
  const { kind, name, status, fingerprint, invalid, definition } = capability;
  const [view, setView] = useState('definition');
  return (
    <Dialog wide title={name} onClose={onClose}>
      <div className="row">
        <Segmented label="View" value={view} onChange={setView} options={VIEWS} />
        <Badge>{KINDS[kind].one}</Badge>
        <CapabilityBadge status={status} />
        <Hints definition={definition} />
        <span className="push muted">
          <Fingerprint value={fingerprint} />
        </span>
      </div>
      {invalid && (
        <Notice tone="bad" title="It is never served">
          <Text>{invalid}</Text>
        </Notice>
      )}
      {status === 'changed' && fingerprint !== capability.approvedFingerprint && (
        <Notice
          tone="warn"
          actions={
            <LinkButton compact href={path`/review/${slug}?by=capability`}>
              Open the review
            </LinkButton>
          }
        >
          This is not the definition that was approved.
        </Notice>
      )}
      {view === 'definition' && <Definition value={definition} />}
      {view === 'json' && <Json value={definition} label="definition" />}
      {view === 'history' && <Steps slug={slug} kind={kind} name={name} />}
    </Dialog>
  );
}

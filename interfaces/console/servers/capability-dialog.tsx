import { Fragment, useState } from 'react';
import { path, usePages, type Capability, type CapabilityStep } from '../api.js';
import { Edits } from '../diff/edit-view.js';
import { Definition } from '../diff/tree.js';
import { Byline } from '../history/timeline.js';
import { Rejections } from '../review/verdicts.js';
import { Badge } from '../ui/badge.js';
import { Button, LinkButton } from '../ui/button.js';
import { Hints, KINDS } from '../ui/capability.js';
import { Fingerprint, Json, shortHash } from '../ui/code.js';
import { Dialog } from '../ui/dialog.js';
import { Segmented } from '../ui/filters.js';
import { Notice } from '../ui/notice.js';
import { Loaded, MorePages } from '../ui/states.js';
import { Text, TextIn } from '../ui/text.js';
import { CapabilityBadge } from './badges.js';

const STEPS_AT_ONCE = 20;

const VIEWS = { definition: 'Definition', json: 'JSON', history: 'Its history' };

const APPROVALS = ['ServerApproved', 'CapabilitiesApproved', 'RejectionsOverridden'];

interface Shown {
  readonly slug: string;
  readonly capability: Capability;
  /** The revision at which the capability is shown, if it is not simply the present. */
  readonly at?: number | undefined;
}

function StepCard({
  step,
  shown,
  isLater,
}: {
  step: CapabilityStep;
  shown: Capability;
  isLater: boolean;
}) {
  return (
    <article className="card">
      <div className="row change-header">
        <TextIn as="h3" text={step.summary} />
        {isLater && <Badge tone="warn">Later</Badge>}
        {step.fingerprint === shown.fingerprint ? (
          <Badge tone="info">This text</Badge>
        ) : (
          <Badge>Another text: {shortHash(step.fingerprint)}</Badge>
        )}
        {step.why && <Text lines>{step.why}</Text>}
        <span className="push muted small">
          <Byline happened={step} /> · Revision {step.revision}
        </span>
      </div>
      <Edits edits={step.edits ?? []} />
    </article>
  );
}

/** A capability's steps. At a past moment they end there, unless the later ones are asked for. */
function Steps({ slug, capability, at }: Shown) {
  const { kind, name, fingerprint, status } = capability;
  const [withLater, setWithLater] = useState(false);
  const steps = usePages(
    '/servers/{slug}/capabilities/timeline',
    {
      slug,
      kind,
      name,
      at: withLater ? undefined : at,
      limit: STEPS_AT_ONCE,
    },
    { keepPrevious: true },
  );
  const isLater = ({ revision }: CapabilityStep) => at !== undefined && revision > at;
  const untilThen = steps.data?.filter((step) => !isLater(step)) ?? [];
  const approval = untilThen.find(
    (step) => step.fingerprint === fingerprint && APPROVALS.includes(step.type),
  );
  const toggle = (
    <Button compact onClick={() => setWithLater(!withLater)}>
      {withLater ? 'Hide later steps' : 'Show later steps'}
    </Button>
  );
  const moment = at !== undefined && (
    <Notice title={`The moment shown: revision ${at}`} actions={toggle}>
      {status !== 'approved' && 'This text had no approval then.'}
      {status === 'approved' && approval && (
        <>
          This text was approved by <Byline happened={approval} />
        </>
      )}
    </Notice>
  );
  return (
    <Loaded query={steps}>
      {(items) => (
        <div className="stack changes">
          {items.map((step) => (
            <Fragment key={step.revision}>
              {step === untilThen[0] && moment}
              <StepCard step={step} shown={capability} isLater={isLater(step)} />
            </Fragment>
          ))}
          <MorePages pages={steps} />
        </div>
      )}
    </Loaded>
  );
}

export function CapabilityDialog({
  slug,
  capability,
  at,
  onClose,
}: Shown & { onClose: () => void }) {
  const { kind, name, status, fingerprint, invalid, rejection, definition } = capability;
  const [view, setView] = useState('definition');
  return (
    <Dialog wide title={name} onClose={onClose}>
      <div className="row">
        <Segmented label="View" value={view} onChange={setView} options={VIEWS} />
        <Badge>{KINDS[kind].one}</Badge>
        <CapabilityBadge capability={capability} />
        {at !== undefined && <Badge>At revision {at}</Badge>}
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
      {rejection && (
        <Notice tone="bad">
          <Rejections of={[capability]} named={false} />
        </Notice>
      )}
      {status === 'changed' && !rejection && fingerprint !== capability.approvedFingerprint && (
        <Notice
          tone="warn"
          actions={
            at === undefined && (
              <LinkButton compact href={path`/review/${slug}?by=capability`}>
                Open the review
              </LinkButton>
            )
          }
        >
          This is not the definition that was approved{at !== undefined && ' at that moment'}.
        </Notice>
      )}
      {view === 'definition' && <Definition value={definition} />}
      {view === 'json' && <Json value={definition} label="definition" />}
      {view === 'history' && <Steps slug={slug} capability={capability} at={at} />}
    </Dialog>
  );
}

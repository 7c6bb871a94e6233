import { path, useApi, type Server } from '../api.js';
import { capabilityCount, number, plural } from '../ui/format.js';
import { Loaded } from '../ui/states.js';
import { RowTitle, Text } from '../ui/text.js';
import { Deed, useDoneSince } from './meanwhile.js';

const CALLERS_SHOWN = 5;
const IMPACT_DAYS = 7;

/** Counts of capabilities, and of the groups of edits that are `accepted`. */
export type Tally = Readonly<Record<'approved' | 'rejected' | 'accepted' | 'total', number>>;

export function ProgressPanel(props: Tally & { server: Server; since: number }) {
  const { approved, rejected, accepted, total, server, since } = props;
  const own = useDoneSince(server, since).find(({ isOwn }) => isOwn);
  return (
    <section>
      <h2>Progress</h2>
      <div className="progress" aria-hidden>
        <i data-tone="good" style={{ width: `${(100 * approved) / total}%` }} />
        <i data-tone="bad" style={{ width: `${(100 * rejected) / total}%` }} />
      </div>
      <p className="muted">
        {number(approved + rejected)} of {capabilityCount(total)} decided
        {accepted > 0 && `, ${plural(accepted, 'change')} accepted`}
      </p>
      <div className="muted small">{own && <Deed entry={own} />}</div>
    </section>
  );
}

export function ImpactPanel({ slug }: { slug: string }) {
  const impact = useApi('/servers/{slug}/impact', { slug, days: IMPACT_DAYS });
  return (
    <Loaded query={impact}>
      {({ changes, gateways, calls = 0, callers }) => (
        <>
          <section>
            <h2>Gateways affected</h2>
            {gateways.length === 0 && <p className="muted">None selects what is pending.</p>}
            {gateways.map(({ slug, name, effect, capabilities }) => (
              <div key={slug}>
                <RowTitle href={path`/gateways/${slug}`} name={name} />
                <p className="muted small">
                  {effect === 'withheld'
                    ? `Withholds the ${number(capabilities)} of ${number(changes)} that it selects`
                    : `Serves ${number(capabilities)} of ${number(changes)} already, to the team itself`}
                </p>
              </div>
            ))}
          </section>
          {callers && (
            <section>
              <h2>Callers in the last {IMPACT_DAYS} days</h2>
              {calls === 0 && <p className="muted">Nobody called what is pending.</p>}
              {callers.slice(0, CALLERS_SHOWN).map(({ id, name, calls }) => (
                <p key={id} className="rail-line">
                  <Text>{name ?? id}</Text>
                  <span className="muted nowrap">{plural(calls, 'call')}</span>
                </p>
              ))}
              {callers.length > CALLERS_SHOWN && (
                <p className="muted">With others, {plural(calls, 'call')} in all.</p>
              )}
            </section>
          )}
        </>
      )}
    </Loaded>
  );
}

const MOVING = { 'Next, previous': 'j k' };
const APPROVING = { 'Select one, all': 'x *', Approve: 'a' };
const REJECTING = { Reject: 'r' };

export const KeysPanel = ({
  mayDecide,
  mayReject,
}: {
  mayDecide?: boolean;
  mayReject?: boolean;
}) => (
  <section className="keys">
    <h2>Keyboard</h2>
    {Object.entries({ ...MOVING, ...(mayDecide && APPROVING), ...(mayReject && REJECTING) }).map(
      ([does, keys]) => (
        <p key={does} className="rail-line muted">
          {does}
          <span>
            {keys.split(' ').map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </span>
        </p>
      ),
    )}
  </section>
);

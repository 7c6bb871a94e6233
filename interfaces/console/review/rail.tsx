import { path, useApi } from '../api.js';
import { capabilityCount, number, plural } from '../ui/format.js';
import { Loaded } from '../ui/states.js';
import { RowTitle, Text } from '../ui/text.js';

const CALLERS_SHOWN = 5;
const IMPACT_DAYS = 7;

export type Tally = Readonly<Record<'approved' | 'rejected' | 'total', number>>;

export const ProgressPanel = ({ approved, rejected, total }: Tally) => (
  <section>
    <h2>Progress</h2>
    <div className="progress" aria-hidden>
      <i data-tone="good" style={{ width: `${(100 * approved) / total}%` }} />
      <i data-tone="bad" style={{ width: `${(100 * rejected) / total}%` }} />
    </div>
    <p className="muted">
      {number(approved + rejected)} of {capabilityCount(total)} decided
    </p>
  </section>
);

export function ImpactPanel({ slug }: { slug: string }) {
  const impact = useApi('/servers/{slug}/impact', { slug, days: IMPACT_DAYS });
  return (
    <Loaded query={impact}>
      {({ gateways, calls = 0, callers }) => (
        <>
          <section>
            <h2>Gateways affected</h2>
            {gateways.length === 0 && <p className="muted">None selects what is pending.</p>}
            {gateways.map(({ slug, name, effect, capabilities }) => (
              <div key={slug}>
                <RowTitle href={path`/gateways/${slug}`} name={name} />
                <p className="muted small">
                  {effect === 'withheld'
                    ? `Withholds ${number(capabilities)} until approved`
                    : `Serves ${number(capabilities)} already, to the team itself`}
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
const DECIDING = { 'Select one, all': 'x *', Approve: 'a', Reject: 'r' };

export const KeysPanel = ({ mayDecide }: { mayDecide: boolean }) => (
  <section className="keys">
    <h2>Keyboard</h2>
    {Object.entries({ ...MOVING, ...(mayDecide && DECIDING) }).map(([does, keys]) => (
      <p key={does} className="rail-line muted">
        {does}
        <span>
          {keys.split(' ').map((key) => (
            <kbd key={key}>{key}</kbd>
          ))}
        </span>
      </p>
    ))}
  </section>
);

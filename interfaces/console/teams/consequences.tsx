import type { UseQueryResult } from '@tanstack/react-query';
import { itemLabel, OUTCOME_HEADINGS } from '../../client/effects.js';
import type { Consequences, Effect } from '../api.js';
import { SwitchField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { number, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Loading } from '../ui/states.js';
import { Text } from '../ui/text.js';

function EffectText({ text, count, items }: Effect) {
  const more = count > items.length ? [`and ${number(count - items.length)} more`] : [];
  return (
    <>
      {text}
      {count > 0 && (
        <div className="muted">
          <Text>{[...items.map(itemLabel), ...more].join(' · ')}</Text>
        </div>
      )}
    </>
  );
}

export function Effects({ effects }: Pick<Consequences, 'effects'>) {
  const of = (outcome: Effect['outcome']) => effects.filter((each) => each.outcome === outcome);
  const warnings = of('warning').map((effect) => (
    <Notice key={effect.code} tone="warn">
      <EffectText {...effect} />
    </Notice>
  ));
  const lists = (['stops', 'continues'] as const)
    .filter((outcome) => of(outcome).length > 0)
    .map((outcome) => (
      <section key={outcome} aria-label={OUTCOME_HEADINGS[outcome]}>
        <h3>{OUTCOME_HEADINGS[outcome]}</h3>
        <ul>
          {of(outcome).map((effect) => (
            <li key={effect.code}>
              <EffectText {...effect} />
            </li>
          ))}
        </ul>
      </section>
    ));
  return [...warnings, ...lists];
}

type Impact = UseQueryResult<Consequences>;

/** What a change would do, or why it would be refused. */
export function ImpactOf({ impact: { data, error } }: { impact: Impact }) {
  if (data?.refusal) return <Notice tone="bad">{data.refusal.message}</Notice>;
  if (data) return <Effects effects={data.effects} />;
  if (!error) return <Loading />;
  return (
    <Notice tone="warn" title="What this stops could not be read">
      <Text>{error.message}</Text>
    </Notice>
  );
}

/** An impact that cannot be read holds nothing up: taking access away must always be possible. */
export const holdsUp = ({ isPending, data }: Impact) => isPending || data?.refusal !== undefined;

interface ConfirmImpactProps {
  readonly impact: Impact;
  readonly label: string;
  readonly action: (keys: { revokeIssuedKeys?: 'true' }) => Promise<unknown>;
  readonly success: string;
  readonly onDone?: () => void;
}

/** The content of a dialog that says all that an action will and will not stop, and then asks. */
export function ConfirmImpact({ impact, label, action, success, onDone }: ConfirmImpactProps) {
  const form = useForm({
    initial: { revoke: false },
    submit: ({ revoke }) => action(revoke ? { revokeIssuedKeys: 'true' } : {}),
    disposable: true,
    success,
    onDone,
  });
  const keys = impact.data?.effects.find(({ code }) => code === 'issued_keys');
  return (
    <Form form={form} submitLabel={label} submitVariant="destructive" disabled={holdsUp(impact)}>
      <ImpactOf impact={impact} />
      {keys && !holdsUp(impact) && (
        <SwitchField
          label={`Also revoke the ${plural(keys.count, 'key')} that they issued`}
          hint="Whatever uses one stops working at once. This cannot be undone."
          {...form.field('revoke')}
        />
      )}
    </Form>
  );
}

import { useState } from 'react';
import { useItems } from '../api.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { CapabilityName, Hints, keyOf, type CapabilityRef } from '../ui/capability.js';
import { isFound, SearchBox, Segmented } from '../ui/filters.js';
import { Loaded, useGradually } from '../ui/states.js';

type Offer = CapabilityRef & { readonly definition?: unknown };

interface PickerProps {
  readonly server: string;
  readonly value: readonly CapabilityRef[];
  readonly onChange: (value: CapabilityRef[]) => void;
}

function Checklist({ server, value, onChange, offers }: PickerProps & { offers: Offer[] }) {
  const [sought, setSought] = useState('');
  const [view, setView] = useState<'all' | 'selected'>('all');
  // Whatever has been selected stays listed once it is unticked, so that a slip can be undone.
  const [held, setHeld] = useState(value);
  const offered = new Set(offers.map(keyOf));
  const kept = new Map([...held, ...value].map((each) => [keyOf(each), each]));
  const all = [...[...kept.values()].filter((each) => !offered.has(keyOf(each))), ...offers];
  const found = all.filter(
    (each) => isFound(sought, each.name) && (view === 'all' || kept.has(keyOf(each))),
  );
  const { shown, more } = useGradually<Offer>(found);
  const chosen = new Set(value.map(keyOf));
  const add = (added: readonly Offer[]) =>
    onChange([
      ...value,
      ...added.filter((each) => !chosen.has(keyOf(each))).map(({ kind, name }) => ({ kind, name })),
    ]);
  function remove(removed: readonly Offer[]) {
    setHeld([...kept.values()]);
    const keys = new Set(removed.map(keyOf));
    onChange(value.filter((each) => !keys.has(keyOf(each))));
  }
  function show(next: typeof view) {
    setHeld(
      [...kept.values()].filter((each) => chosen.has(keyOf(each)) || !offered.has(keyOf(each))),
    );
    setView(next);
  }
  return (
    <>
      <div className="row">
        <SearchBox label={`Search ${server}`} value={sought} onChange={setSought} />
        <Segmented
          label={`What to list of ${server}`}
          options={[
            { value: 'all', label: 'All', count: all.length },
            { value: 'selected', label: 'Selected', count: value.length },
          ]}
          value={view}
          onChange={show}
        />
        <Button compact className="push" onClick={() => add(found)}>
          {sought ? 'Select matches' : 'Select all'}
        </Button>
        <Button compact onClick={() => remove(found)}>
          {sought ? 'Clear matches' : 'Clear'}
        </Button>
      </div>
      <div className="checklist">
        {shown.map((offer) => (
          <label key={keyOf(offer)} className="choice">
            <input
              type="checkbox"
              checked={chosen.has(keyOf(offer))}
              onChange={({ target }) => (target.checked ? add : remove)([offer])}
            />
            <div className="row">
              <CapabilityName kind={offer.kind} name={offer.name} />
              <Hints definition={offer.definition} />
              {!offered.has(keyOf(offer)) && <Badge tone="warn">Not available now</Badge>}
            </div>
          </label>
        ))}
        {found.length === 0 && (
          <p className="muted">{sought ? 'No capability matches.' : 'Nothing to list.'}</p>
        )}
        {more}
      </div>
    </>
  );
}

/** An `own` server belongs to the gateway's team, and offers all that it lists. */
export function CapabilityPicker({ own, ...props }: PickerProps & { own: boolean }) {
  const { server } = props;
  const listed = useItems('/servers/{slug}/capabilities', { slug: server }, { enabled: own });
  const approved = useItems('/catalog', { server }, { enabled: !own });
  const offers = { ...listed, data: listed.data?.filter(({ status }) => status !== 'gone') };
  return (
    <Loaded<Offer[]> query={own ? offers : approved}>
      {(all) => <Checklist {...props} offers={all} />}
    </Loaded>
  );
}

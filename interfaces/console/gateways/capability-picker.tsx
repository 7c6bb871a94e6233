import { useState } from 'react';
import { useItems } from '../api.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { CapabilityName, Hints, keyOf, type CapabilityRef } from '../ui/capability.js';
import { isFound, SearchBox } from '../ui/filters.js';
import { number } from '../ui/format.js';
import { Loaded, useGradually } from '../ui/states.js';

type Offer = CapabilityRef & { readonly definition?: unknown };

interface PickerProps {
  readonly server: string;
  readonly value: readonly CapabilityRef[];
  readonly onChange: (value: CapabilityRef[]) => void;
}

function Checklist({ server, value, onChange, offers }: PickerProps & { offers: Offer[] }) {
  const [sought, setSought] = useState('');
  // What is selected but no longer offered stays in the list, even once it is unticked.
  const [atFirst] = useState(value);
  const offered = new Set(offers.map(keyOf));
  const found = [...atFirst.filter((each) => !offered.has(keyOf(each))), ...offers].filter(
    ({ name }) => isFound(sought, name),
  );
  const { shown, more } = useGradually<Offer>(found);
  const chosen = new Set(value.map(keyOf));
  const add = (added: readonly Offer[]) =>
    onChange([
      ...value,
      ...added.filter((each) => !chosen.has(keyOf(each))).map(({ kind, name }) => ({ kind, name })),
    ]);
  function remove(removed: readonly Offer[]) {
    const keys = new Set(removed.map(keyOf));
    onChange(value.filter((each) => !keys.has(keyOf(each))));
  }
  return (
    <>
      <div className="row">
        <SearchBox label={`Search ${server}`} value={sought} onChange={setSought} />
        <span className="push muted small">{number(value.length)} selected</span>
        <Button compact onClick={() => add(found)}>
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
        {found.length === 0 && <p className="muted">No capability matches.</p>}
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

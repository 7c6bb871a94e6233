import { X } from 'lucide-react';
import { useId, useState, type ComponentProps, type KeyboardEvent } from 'react';
import { makeVisible } from '../../../domain/review/visible.js';
import { useApi, type Person } from '../api.js';
import { IconButton } from './button.js';
import { isFound, useSettled } from './filters.js';
import { optionsOf, personOption, type Choices, type Option } from './options.js';
import { Text } from './text.js';
import './picker.css';

const MOST_SHOWN = 30;

interface Picking extends Pick<
  ComponentProps<'input'>,
  'id' | 'onFocus' | 'aria-invalid' | 'aria-describedby'
> {
  readonly label: string;
  readonly placeholder: string;
  /** What is chosen, or `''`. A picker that adds to a list keeps this empty. */
  readonly value: string;
  readonly onChange: (value: string) => void;
}

interface PickerProps extends Picking {
  readonly options: Choices<string>;
  /** Hears what is typed, for options that the API searches. */
  readonly onSearch?: (sought: string) => void;
  /** Is shown under the options, as while they load. */
  readonly status?: string | undefined;
}

/** The options that hold what was typed, and first those that begin with it. */
function matches(options: readonly Option<string>[], typed: string) {
  const sought = typed.trim().toLowerCase();
  const begins = ({ label }: Option<string>) => Number(label.toLowerCase().startsWith(sought));
  return options
    .filter(({ label }) => isFound(sought, label))
    .sort((a, b) => begins(b) - begins(a));
}

const reveal = (element: Element | null) => element?.scrollIntoView({ block: 'nearest' });

/** A choice among many. Typing and the arrow keys only look: Enter or a click chooses. */
export function Picker(props: PickerProps) {
  const { label, value, onChange, options, onSearch, status, ...input } = props;
  const list = useId();
  /** It is set while the list is open. `at` is the value that the arrow keys have reached. */
  const [search, setSearch] = useState<{ typed?: string; at?: string }>();
  const all = optionsOf(options);
  // The options may still be those of an earlier search, which Enter must not choose.
  const found = search ? matches(all, search.typed ?? '') : [];
  const shown = found.slice(0, MOST_SHOWN);
  const at = search?.at ?? (search?.typed ? shown[0]?.value : undefined);
  const active = shown.findIndex((each) => each.value === at);
  function look(next: typeof search) {
    setSearch(next);
    onSearch?.(next?.typed ?? '');
  }
  function choose(chosen: string) {
    look(undefined);
    onChange(chosen);
  }
  function press(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.nativeEvent.isComposing) return;
    if (step) look({ ...search, at: shown[active + step]?.value ?? at });
    else if (event.key === 'Enter' && shown[active]) choose(shown[active].value);
    else if (event.key === 'Escape' && search) look(undefined);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }
  const chosen = all.find((each) => each.value === value)?.label ?? value;
  const note = found.length > MOST_SHOWN ? 'Type to find others.' : !found[0] && 'Nothing matches.';
  return (
    <div className="picker">
      <input
        {...input}
        className="input"
        role="combobox"
        autoComplete="off"
        aria-label={label}
        aria-autocomplete="list"
        aria-expanded={shown.length > 0}
        aria-controls={list}
        aria-activedescendant={active < 0 ? undefined : `${list}-${active}`}
        value={search?.typed ?? makeVisible(chosen)}
        onChange={({ target }) => look({ typed: target.value })}
        onKeyDown={press}
        onFocus={({ target }) => target.select()}
        onClick={() => look(search ?? {})}
        onBlur={() => look(undefined)}
      />
      {value && <IconButton icon={X} label={`Clear ${label}`} onClick={() => choose('')} />}
      {search && (
        // A press in the list leaves the focus in the input.
        <div ref={reveal} className="picker-popup" onMouseDown={(event) => event.preventDefault()}>
          <div
            id={list}
            role="listbox"
            aria-label={`Choices for ${label}`}
            hidden={!shown[0]}
            tabIndex={-1}
          >
            {shown.map((option, index) => (
              <div
                key={option.value}
                ref={index === active ? reveal : undefined}
                id={`${list}-${index}`}
                role="option"
                aria-selected={index === active}
                onClick={() => choose(option.value)}
              >
                <Text>{option.label}</Text>
              </div>
            ))}
          </div>
          <div role="status" className="muted small">
            {status ?? note}
          </div>
        </div>
      )}
    </div>
  );
}

/** Searches all people, for those who may list them. Its value is a person's id. */
export function PersonPicker(props: Picking & { where?: (person: Person) => boolean }) {
  const { where = () => true, ...picking } = props;
  const [sought, setSought] = useState('');
  const q = useSettled(sought);
  const people = useApi('/people', { q, limit: 2 * MOST_SHOWN }, { keepPrevious: true });
  const { data: chosen } = useApi('/people/{id}', { id: props.value }, { enabled: !!props.value });
  const found = people.data?.items.filter(where) ?? [];
  const offered = chosen && !found.some(({ id }) => id === chosen.id) ? [...found, chosen] : found;
  const isSearching = q !== sought || people.isPending || people.isPlaceholderData;
  return (
    <Picker
      {...picking}
      options={offered.map(personOption)}
      onSearch={setSought}
      status={people.error?.message ?? (isSearching ? 'Searching…' : undefined)}
    />
  );
}

import { useState, type ReactNode } from 'react';
import { same } from '../../../domain/changes.js';
import { mergeSets, mergeWhole, without, type Merge } from '../../../domain/merge.js';
import { Button } from './button.js';
import { fieldInWords } from './field-words.js';
import { capitalised } from './format.js';
import { Notice } from './notice.js';
import { Text } from './text.js';

/** How two people's edits of one field merge, and how a change to it is said. */
export interface Merging<Value> {
  readonly merge?: Merge<Value>;
  readonly describe?: (before: Value, after: Value) => ReactNode;
}

export type Mergings<Values> = { readonly [Name in keyof Values]?: Merging<Values[Name]> };

/** A list is a set of items. Anything else has no parts. */
const mergeField = (name: string, base: unknown, mine: unknown, theirs: unknown) =>
  Array.isArray(base) && Array.isArray(mine) && Array.isArray(theirs)
    ? { value: mergeSets<unknown>(base, mine, theirs), clashes: [] }
    : mergeWhole(`the ${fieldInWords(name)}`, base, mine, theirs);

const listed = (names: readonly string[]) => new Intl.ListFormat('en').format(names);

/** Says what became of a list: "added a and b; removed c". */
export const listChange = (before: readonly string[], after: readonly string[]) =>
  Object.entries({ added: without(after, before), removed: without(before, after) })
    .flatMap(([verb, names]) => (names.length > 0 ? `${verb} ${listed(names)}` : []))
    .join('; ');

function describeField(before: unknown, after: unknown) {
  if (Array.isArray(before) && Array.isArray(after)) return listChange(before, after);
  if (typeof after === 'boolean') return after ? 'now on' : 'now off';
  return after ? `now ${JSON.stringify(after)}` : 'now not set';
}

interface Held<Values> {
  /** What was saved when the editing began. */
  readonly began?: Values;
  /** Each field that was touched: its value, and the saved one from which that was made. */
  readonly edits: Readonly<Record<string, { base: unknown; mine: unknown }>>;
}

/** Lays a person's edits over `saved`, which may move on as others save. */
export function useEdits<Values extends object>(saved: Values, mergings: Mergings<Values> = {}) {
  type Name = keyof Values & string;
  const [{ began = saved, edits }, setHeld] = useState<Held<Values>>({ edits: {} });
  const mergingOf = (name: Name) => (mergings[name] ?? {}) as Merging<unknown>;
  const merge = (name: Name, ...sides: Parameters<Merge<unknown>>) =>
    mergingOf(name).merge?.(...sides) ?? mergeField(name, ...sides);

  const merged = Object.entries(edits).map(([field, { base, mine }]) => {
    const name = field as Name;
    return { name, base, mine, ...merge(name, base, mine, saved[name]) };
  });
  const values: Values = { ...saved, ...Object.fromEntries(merged.map((e) => [e.name, e.value])) };
  const isEdited = merged.some(({ name, value }) => !same(value, saved[name]));
  const clashing = merged.filter(({ clashes }) => clashes.length > 0);

  const hold = (changed: Held<Values>['edits']) =>
    setHeld((held) => ({ began: isEdited ? began : saved, edits: { ...held.edits, ...changed } }));

  function set(changed: Partial<Values>) {
    for (const [name, mine] of Object.entries(changed)) {
      // A field that clashes keeps its base, so that editing it does not answer the question.
      const { base } = clashing.find((each) => each.name === name) ?? { base: saved[name as Name] };
      hold({ [name]: { base, mine } });
    }
  }

  /** Forgets the edits as they are now, and keeps any that are made before it is called. */
  const forget = () =>
    setHeld((held) => ({
      edits: Object.fromEntries(
        Object.entries(held.edits)
          .filter(([, edit]) => !Object.values(edits).includes(edit))
          .map(([name, { mine }]) => [name, { base: values[name as Name], mine }]),
      ),
    }));

  const theirs = (Object.keys(saved) as Name[])
    .filter((name) => isEdited && !same(began[name], saved[name]))
    .map((name) => ({
      field: capitalised(fieldInWords(name)),
      change: (mergingOf(name).describe ?? describeField)(began[name], saved[name]),
    }));
  const clashes = clashing.map(({ name, base, mine, value, clashes: items }) => {
    const settle = (on: unknown) => hold({ [name]: { base: saved[name], mine: on } });
    return {
      items,
      keepMine: () => settle(value),
      takeTheirs: () => settle(merge(name, base, saved[name], mine).value),
    };
  });
  return { values, set, forget, isEdited, others: { theirs, clashes } };
}

/** Names what others have saved under a form's edits, and asks about each clash. */
export const OthersEdits = ({ theirs, clashes }: ReturnType<typeof useEdits>['others']) => (
  <>
    {theirs.length > 0 && (
      <Notice title="Somebody else has saved changes meanwhile">
        <ul>
          {theirs.map(({ field, change }) => (
            <li key={field}>
              {field}: {typeof change === 'string' ? <Text>{change}</Text> : change}
            </li>
          ))}
        </ul>
        Your edits are not saved yet.{clashes.length === 0 && ' The form shows both.'}
      </Notice>
    )}
    {clashes.map(({ items, keepMine, takeTheirs }) => (
      <Notice
        key={items.join()}
        tone="warn"
        title={<Text>{`You both changed ${listed(items)}`}</Text>}
        actions={
          <>
            <Button onClick={takeTheirs}>Use theirs</Button>
            <Button onClick={keepMine}>Keep mine</Button>
          </>
        }
      >
        Choose before you save. All other changes, yours and theirs, are kept.
      </Notice>
    ))}
  </>
);

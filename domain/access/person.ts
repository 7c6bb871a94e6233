import type { Aggregate, EventOf } from '../events.js';

/** Kept outside the log, so that it can be erased. */
export interface Profile {
  readonly name: string;
  readonly email?: string | undefined;
}

export interface Person {
  readonly id: string;
  readonly erased: boolean;
}

export type PersonEvent = EventOf<{
  PersonAdded: { person: string };
  ProfileChanged: { person: string };
  PersonErased: { person: string };
}>;

const ACTIONS: Record<PersonEvent['type'], string> = {
  PersonAdded: 'person.add',
  ProfileChanged: 'person.update',
  PersonErased: 'person.erase',
};

const evolve = (person: Person | undefined, { type, data }: PersonEvent): Person => ({
  id: data.person,
  erased: type === 'PersonErased' || person?.erased === true,
});

/** `person-<id>` */
export const people: Aggregate<Person | undefined, PersonEvent> = {
  category: 'person',
  initial: undefined,
  fold: (person, events) => events.reduce<Person | undefined>(evolve, person),
  audit: ({ type, data }) => ({
    action: ACTIONS[type],
    target: { type: 'person', id: data.person },
  }),
};

export const addPerson = (person: Person | undefined, id: string): PersonEvent[] =>
  person ? [] : [{ type: 'PersonAdded', data: { person: id } }];

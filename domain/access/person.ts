import type { Aggregate, EventOf } from '../events.js';
import { notFound } from '../refusal.js';

export const MAX_EMAIL_LENGTH = 254;
export const MAX_NAME_LENGTH = 100;

/** Kept outside the log, so that it can be erased. */
export interface Profile {
  readonly name: string;
  readonly email?: string | undefined;
}

/** An admin gave out a code that let somebody in as this person. */
export interface Enrolment {
  readonly by: string;
  readonly at: string;
}

export interface Person {
  readonly id: string;
  readonly erased: boolean;
  /** The latest. */
  readonly enrolment?: Enrolment | undefined;
}

export type PersonEvent = EventOf<{
  PersonAdded: { person: string };
  ProfileChanged: { person: string };
  PersonEnrolled: { person: string } & Enrolment;
  PersonErased: { person: string };
}>;

const ACTIONS: Record<PersonEvent['type'], string> = {
  PersonAdded: 'person.add',
  ProfileChanged: 'person.update',
  PersonEnrolled: 'person.enrol',
  PersonErased: 'person.erase',
};

const evolve = (person: Person | undefined, { type, data }: PersonEvent): Person => ({
  id: data.person,
  erased: type === 'PersonErased' || person?.erased === true,
  enrolment: type === 'PersonEnrolled' ? { by: data.by, at: data.at } : person?.enrolment,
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

function present(person: Person | undefined): Person {
  if (person?.erased !== false) throw notFound('person');
  return person;
}

export const changeProfile = (person: Person | undefined): PersonEvent[] => [
  { type: 'ProfileChanged', data: { person: present(person).id } },
];

export const enrol = (person: Person | undefined, enrolment: Enrolment): PersonEvent[] => [
  { type: 'PersonEnrolled', data: { person: present(person).id, ...enrolment } },
];

export const erase = (person: Person | undefined): PersonEvent[] =>
  person?.erased === false ? [{ type: 'PersonErased', data: { person: person.id } }] : [];

import { z } from 'zod';
import { aggregate, eventType, type EventOf, type Shape } from '../events.js';
import { conflict, notFound } from '../refusal.js';

export const MAX_EMAIL_LENGTH = 254;
export const MAX_NAME_LENGTH = 100;

/** A profile is kept outside the log, so that it can be erased. */
export interface Profile {
  readonly name: string;
  readonly email?: string | undefined;
}

/** An admin gave out a code that let somebody in as this person. */
const enrolmentSchema = z.object({ by: z.string(), at: z.string() });
type Enrolment = Shape<typeof enrolmentSchema>;

export interface Person {
  readonly id: string;
  readonly erased: boolean;
  /** The person's latest enrolment. */
  readonly enrolment?: Enrolment | undefined;
}

const about = z.object({ person: z.string() });

const EVENTS = {
  PersonAdded: eventType(1, about),
  ProfileChanged: eventType(1, about.extend({ saved: z.literal(true).optional() })),
  PersonEnrolled: eventType(1, about.extend(enrolmentSchema.shape)),
  PersonErased: eventType(1, about),
};
export type PersonEvent = EventOf<typeof EVENTS>;

const ACTIONS: Record<PersonEvent['type'], string> = {
  PersonAdded: 'person.add',
  ProfileChanged: 'person.update',
  PersonEnrolled: 'person.enrol',
  PersonErased: 'person.erase',
};

function evolve(before: Person | undefined, event: PersonEvent): Person | undefined {
  const person = before ?? { id: event.data.person, erased: false };
  switch (event.type) {
    case 'PersonAdded':
    case 'ProfileChanged':
      return person;
    case 'PersonEnrolled':
      return { ...person, enrolment: { by: event.data.by, at: event.data.at } };
    case 'PersonErased':
      return { ...person, erased: true };
  }
}

const audit = ({ type, data }: PersonEvent) =>
  'saved' in data
    ? undefined
    : { action: ACTIONS[type], target: { type: 'person', id: data.person } };

/** `person-<id>` */
export const people = aggregate('person', EVENTS, { initial: undefined, evolve, audit });

export const addPerson = (person: Person | undefined, id: string): PersonEvent[] =>
  person ? [] : [{ type: 'PersonAdded', data: { person: id } }];

function unerased(person: Person | undefined): Person {
  if (person?.erased !== false) throw notFound('person');
  return person;
}

export const changeProfile = (person: Person | undefined): PersonEvent[] => [
  { type: 'ProfileChanged', data: { person: unerased(person).id } },
];

/** Tells replicas to read the profile again. The audit entry is that of the event before it. */
export const profileSaved = (person: string): PersonEvent => ({
  type: 'ProfileChanged',
  data: { person, saved: true },
});

export const emailTaken = () => conflict('email_taken', 'Another person has that email address.');

export const enrol = (person: Person | undefined, enrolment: Enrolment): PersonEvent[] => [
  { type: 'PersonEnrolled', data: { person: unerased(person).id, ...enrolment } },
];

export const erase = (person: Person | undefined): PersonEvent[] =>
  person?.erased === false ? [{ type: 'PersonErased', data: { person: person.id } }] : [];

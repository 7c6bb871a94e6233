import type { Profile } from '../../domain/access/person.js';

/** People's names and addresses, which the log never holds. */
export interface Profiles {
  /** Refuses an address that another person has. */
  save(person: string, profile: Profile): Promise<void>;
  load(people: readonly string[]): Promise<Map<string, Profile>>;
  erase(person: string): Promise<void>;
}

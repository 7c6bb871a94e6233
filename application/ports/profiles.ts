import type { Profile } from '../../domain/access/person.js';

/** People's names and addresses, which the log never holds. */
export interface Profiles {
  /** Refuses an address that another person has. */
  save(person: string, profile: Profile): Promise<void>;
  /** Changes only a profile that is there, so an erased one never returns. */
  update(person: string, changes: Partial<Profile>): Promise<void>;
  /** The person whose profile has `email`, in any letter case. */
  holderOf(email: string | undefined): Promise<string | undefined>;
  load(people: readonly string[]): Promise<Map<string, Profile>>;
  erase(person: string): Promise<void>;
}

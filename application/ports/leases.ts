export const LONGEST_LEASE_MS = 15_000;

/** Lets one replica at a time do a job, and another take over when that one dies. */
export interface Leases {
  /** Takes the lease for `ms`, or extends it if this replica holds it. False if another does. */
  hold(name: string, ms: number): Promise<boolean>;
  release(name: string): Promise<void>;
}

export interface InvitationAddress {
  /** The invitation's id. */
  readonly id: string;
  readonly team: string;
  readonly email: string;
}

/** Whom invitations are for, which the log never holds. Addresses match in any letter case. */
export interface InvitationAddresses {
  save(address: InvitationAddress, expiresAt: string): Promise<void>;
  inTeam(team: string): Promise<InvitationAddress[]>;
  sentTo(email: string): Promise<InvitationAddress[]>;
  expiredAt(now: number): Promise<InvitationAddress[]>;
  erase(id: string): Promise<void>;
}

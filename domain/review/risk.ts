/** Riskiest first. Risk orders and explains. Only a team's policy approves by it. */
export const RISKS = ['high', 'normal', 'cosmetic'] as const;
export type Risk = (typeof RISKS)[number];

interface Rated {
  readonly risk: Risk;
}

export const riskiest = (a: Rated, b: Rated) => RISKS.indexOf(a.risk) - RISKS.indexOf(b.risk);

export const riskOf = (parts: readonly Rated[]): Risk =>
  RISKS.find((risk) => parts.some((part) => part.risk === risk)) ?? 'normal';

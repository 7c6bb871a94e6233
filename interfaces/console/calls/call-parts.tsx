import type { Call } from '../api.js';
import { Status, type Looks } from '../ui/badge.js';
import { Text } from '../ui/text.js';

export const OUTCOMES: Looks<Call['outcome']> = {
  ok: { label: 'Answered', tone: 'good' },
  tool_error: { label: 'Tool error', tone: 'bad' },
  error: { label: 'Server error', tone: 'bad' },
  failed: { label: 'Failed', tone: 'bad' },
  cancelled: { label: 'Cancelled', tone: 'neutral' },
  denied: { label: 'Denied', tone: 'warn' },
  rate_limited: { label: 'Rate limited', tone: 'warn' },
  refused: { label: 'Refused', tone: 'warn' },
};

export const Outcome = ({ outcome }: Pick<Call, 'outcome'>) => (
  <Status tone={OUTCOMES[outcome].tone}>{OUTCOMES[outcome].label}</Status>
);

/** The filters that keep to one gateway, whichever has its slug now. */
export type Through = Pick<Call, 'gateway' | 'gatewayId'>;

type Calling = Partial<Pick<Call, 'callerType' | 'callerName'>>;

const nameOf = ({ callerType, callerName }: Calling) =>
  callerName ?? (callerType === 'user' ? 'Erased person' : 'Deleted');

const suffixOf = ({ callerType }: Calling) => (callerType === 'user' ? '' : ' service account');

export const callerText = (caller: Calling) => nameOf(caller) + suffixOf(caller);

export const Caller = (caller: Calling) => (
  <>
    <Text>{nameOf(caller)}</Text>
    <span className="muted small">{suffixOf(caller)}</span>
  </>
);

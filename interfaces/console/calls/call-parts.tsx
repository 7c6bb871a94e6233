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

export function Caller({ callerType, callerName }: Pick<Call, 'callerType' | 'callerName'>) {
  const isPerson = callerType === 'user';
  return (
    <>
      <Text>{callerName ?? (isPerson ? 'Erased person' : 'Deleted')}</Text>
      {!isPerson && <span className="muted small"> service account</span>}
    </>
  );
}

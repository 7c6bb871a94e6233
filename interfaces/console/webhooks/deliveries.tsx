import { Send } from 'lucide-react';
import { useSyncExternalStore } from 'react';
import { api, usePages, type WebhookDelivery } from '../api.js';
import { Status } from '../ui/badge.js';
import { ActionButton } from '../ui/button.js';
import { capitalised, dateTime, fromNow, number, plural } from '../ui/format.js';
import { Empty } from '../ui/states.js';
import { actionsColumn, TableCard, type Column } from '../ui/table.js';
import { Text, Time } from '../ui/text.js';
import { toast } from '../ui/toast.js';

const TONES = { pending: 'warn', delivered: 'good', failed: 'bad' } as const;

const SECOND_MS = 1000;

function everySecond(listener: () => void) {
  const timer = setInterval(listener, SECOND_MS);
  return () => clearInterval(timer);
}

/** The first waits are under a minute, so those count down. */
function NextAttempt({ at }: { at: string }) {
  const secondsLeft = () => Math.ceil((Date.parse(at) - Date.now()) / SECOND_MS);
  const seconds = useSyncExternalStore(everySecond, secondsLeft);
  if (seconds <= 0) return 'due now';
  return seconds <= 60 ? `in ${plural(seconds, 'second')}` : fromNow(at);
}

const Standing = ({ status, error, sending, nextAttemptAt, notSentBecause }: WebhookDelivery) => (
  <>
    <Status tone={TONES[status]}>{capitalised(status)}</Status>
    <div className="muted small">
      <Text>{error ?? ''}</Text>
      <div>{sending ? 'Being sent now' : notSentBecause}</div>
      {nextAttemptAt && (
        <div title={dateTime(nextAttemptAt)}>
          Next attempt: <NextAttempt at={nextAttemptAt} />
        </div>
      )}
    </div>
  </>
);

const toastTest = ({ status, error }: WebhookDelivery) =>
  status === 'delivered'
    ? toast('The test was delivered', 'good')
    : toast(`The test failed. ${error ?? ''}`, 'bad');

export function Deliveries({ id, mayManage }: { id: string; mayManage: boolean }) {
  const retry = (delivery: string) =>
    api.post('/webhooks/{id}/deliveries/{delivery}/retry', { id, delivery });
  const columns: (Column<WebhookDelivery> | false)[] = [
    { header: 'Event', cell: ({ type }) => <code>{type}</code> },
    { header: 'Status', cell: (delivery) => <Standing {...delivery} /> },
    { header: 'HTTP', secondary: true, cell: ({ httpStatus }) => httpStatus },
    { header: 'Attempts', secondary: true, cell: ({ attempts }) => number(attempts) },
    { header: 'Created', secondary: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
    mayManage &&
      actionsColumn(
        (delivery) =>
          delivery.retryable && (
            <ActionButton action={() => retry(delivery.id)} success="It is being tried again">
              Retry
            </ActionButton>
          ),
      ),
  ];
  const testing = mayManage && (
    <ActionButton
      icon={Send}
      action={() => api.post('/webhooks/{id}/test', { id })}
      onDone={toastTest}
    >
      Send a test
    </ActionButton>
  );
  return (
    <TableCard
      title="Deliveries"
      actions={testing}
      rows={usePages('/webhooks/{id}/deliveries', { id })}
      columns={columns}
      empty={<Empty icon={Send} title="Nothing has been sent yet" />}
    />
  );
}

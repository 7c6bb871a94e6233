import { Send } from 'lucide-react';
import { api, usePages, type WebhookDelivery } from '../api.js';
import { Status } from '../ui/badge.js';
import { ActionButton } from '../ui/button.js';
import { capitalised, number } from '../ui/format.js';
import { Empty } from '../ui/states.js';
import { actionsColumn, TableCard, type Column } from '../ui/table.js';
import { Text, Time } from '../ui/text.js';
import { toast } from '../ui/toast.js';

const TONES = { pending: 'warn', delivered: 'good', failed: 'bad' } as const;

export const DeliveryStatus = ({ status }: Pick<WebhookDelivery, 'status'>) => (
  <Status tone={TONES[status]}>{capitalised(status)}</Status>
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
    {
      header: 'Status',
      cell: ({ status, error, nextAttemptAt }) => (
        <>
          <DeliveryStatus status={status} />
          <div className="muted small">
            <Text>{error ?? ''}</Text>
            {status === 'pending' && nextAttemptAt && (
              <div>
                Next attempt: <Time at={nextAttemptAt} />
              </div>
            )}
          </div>
        </>
      ),
    },
    { header: 'HTTP', secondary: true, cell: ({ httpStatus }) => httpStatus },
    { header: 'Attempts', secondary: true, cell: ({ attempts }) => number(attempts) },
    { header: 'Created', secondary: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
    mayManage &&
      actionsColumn(
        (delivery) =>
          delivery.status !== 'delivered' && (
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

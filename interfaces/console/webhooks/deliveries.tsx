import { Send } from 'lucide-react';
import type { deliverySchema } from '../../api/webhooks/schemas.js';
import { api, path, type Answer } from '../api/client.js';
import { useAction, usePages } from '../api/queries.js';
import { Status } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { capitalised, number } from '../ui/format.js';
import { Card } from '../ui/page.js';
import { Empty } from '../ui/states.js';
import { actionsColumn, PagedTable, type Column } from '../ui/table.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { toast } from '../ui/toast.js';

type Delivery = Answer<typeof deliverySchema>;

const EVERY_MS = 5000;

const TONES = { pending: 'warn', delivered: 'good', failed: 'bad' } as const;

export const DeliveryStatus = ({ status }: Pick<Delivery, 'status'>) => (
  <Status tone={TONES[status]}>{capitalised(status)}</Status>
);

function Retry({ target }: { target: string }) {
  const retry = useAction(() => api.post(target), { success: 'It is being tried again' });
  return (
    <Button compact busy={retry.isPending} onClick={() => retry.mutate()}>
      Retry
    </Button>
  );
}

export function Deliveries({ id, mayManage }: { id: string; mayManage: boolean }) {
  const source = path`/webhooks/${id}/deliveries`;
  const test = useAction(() => api.post<Delivery>(path`/webhooks/${id}/test`), {
    onDone: ({ status, error }) =>
      status === 'delivered'
        ? toast('The test was delivered', 'good')
        : toast(`The test failed. ${error ?? ''}`, 'bad'),
  });
  const columns: (Column<Delivery> | false)[] = [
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
            <Retry target={source + path`/${delivery.id}/retry`} />
          ),
      ),
  ];
  const testing = mayManage && (
    <Button icon={Send} busy={test.isPending} onClick={() => test.mutate()}>
      Send a test
    </Button>
  );
  return (
    <Card flush title="Deliveries" actions={testing}>
      <PagedTable
        label="Deliveries"
        pages={usePages<Delivery>(source, {}, { everyMs: EVERY_MS })}
        columns={columns}
        rowKey={(delivery) => delivery.id}
        empty={<Empty icon={Send} title="Nothing has been sent yet" />}
      />
    </Card>
  );
}

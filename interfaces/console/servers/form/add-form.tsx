import { api, path } from '../../api/client.js';
import type { Server } from '../../api/types.js';
import { Form, useForm } from '../../ui/form.js';
import { toastRefresh, type Refresh } from '../refresh-outcome.js';
import { ServerFields } from './server-fields.js';
import { BLAME, settingsOf, valuesOf } from './values.js';

export interface Saved {
  readonly server: Server;
  readonly refresh?: Refresh;
}

export function AddForm({ team, onAdded }: { team: string; onAdded?: (server: Server) => void }) {
  const form = useForm({
    initial: { ...valuesOf(), team },
    blame: BLAME,
    submit: (values) =>
      api.post<Saved>(path`/teams/${values.team}/servers`, {
        ...settingsOf(values),
        slug: values.slug,
      }),
    onDone({ server, refresh }) {
      toastRefresh(`Added ${server.name}`, server.readerLapse ? undefined : refresh);
      onAdded?.(server);
    },
  });
  return (
    <Form form={form} submitLabel="Add server">
      <ServerFields form={form} />
    </Form>
  );
}

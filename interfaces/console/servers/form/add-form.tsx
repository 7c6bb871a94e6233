import { api, type Server } from '../../api.js';
import { Form, useForm } from '../../ui/form.js';
import { toastRefresh } from '../refresh-outcome.js';
import { ServerFields } from './server-fields.js';
import { BLAME, settingsOf, valuesOf } from './values.js';

export function AddForm({ team, onAdded }: { team: string; onAdded?: (server: Server) => void }) {
  const form = useForm({
    initial: { ...valuesOf(), team },
    blame: BLAME,
    submit: (values) =>
      api.post('/teams/{team}/servers', {
        team: values.team,
        body: { ...settingsOf(values), slug: values.slug },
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

import { AUTHORIZED_FROM } from '../../../domain/sign-in/session.js';
import { api, type Server } from '../api.js';
import { DialogButton } from '../ui/dialog.js';
import { SwitchField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';

export const WATCH_AS_ME = {
  label: 'Let scheduled checks use my connection',
  hint: 'They then notice a changed definition by themselves. Otherwise only a refresh does.',
};

function AuthorizeForm({ server: { slug, reader } }: { server: Server }) {
  const form = useForm({
    initial: { driftWatch: reader?.driftWatch ?? false },
    submit: (body) => api.post('/servers/{slug}/authorize', { slug, body }),
    readOnly: true,
    staysOpen: true,
    onDone({ url }) {
      sessionStorage.setItem(AUTHORIZED_FROM, location.pathname);
      location.assign(url);
    },
  });
  return (
    <Form form={form} submitLabel="Continue">
      <p>You sign in to the server once, and its capabilities are read with your connection.</p>
      <SwitchField {...form.field('driftWatch')} {...WATCH_AS_ME} />
    </Form>
  );
}

export function Authorize({ server }: { server: Server }) {
  const { reader, readerLapse } = server;
  const label = reader ? 'Re-authorize as me' : 'Authorize to read its tools';
  return (
    <DialogButton label={label} title={label} variant={readerLapse && 'primary'}>
      <AuthorizeForm server={server} />
    </DialogButton>
  );
}

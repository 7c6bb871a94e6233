import { useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { differing, same } from '../../../domain/changes.js';
import { api, may, type Answer, type Server } from '../api.js';
import { DialogButton } from '../ui/dialog.js';
import { TextField } from '../ui/fields.js';
import { fieldError, Form, useForm } from '../ui/form.js';
import { Notice } from '../ui/notice.js';
import { ActionRow, Card } from '../ui/page.js';
import { ServerFields } from './form/server-fields.js';
import { BLAME, settingsOf, valuesOf, type Values } from './form/values.js';
import { toastRefresh } from './notices.js';

type Effects = Answer<'/servers/{slug}/edit-preview', 'post'>['effects'];

/** An edit with side effects is saved only by a second press, after they have been shown. */
function SettingsForm({ server }: { server: Server }) {
  const [warned, setWarned] = useState<{ of: Values; effects: Effects }>();
  const form = useForm({
    initial: valuesOf(server),
    blame: BLAME,
    async submit(values, initial) {
      const edit = { slug: server.slug, body: differing(settingsOf(initial), settingsOf(values)) };
      if (!same(warned?.of, values)) {
        const { effects } = await api.post('/servers/{slug}/edit-preview', edit);
        setWarned(effects.length > 0 ? { of: values, effects } : undefined);
        if (effects.length > 0) return undefined;
      }
      return api.patch('/servers/{slug}', edit);
    },
    isSaved: (saved) => saved !== undefined,
    onDone(saved) {
      if (saved === undefined) return;
      toastRefresh('Saved', saved.refresh);
      setWarned(undefined);
    },
  });
  const effects = same(warned?.of, form.values) ? warned?.effects : undefined;
  return (
    <Form form={form} submitLabel={effects ? 'Save anyway' : 'Save'} disabled={!form.isEdited}>
      <ServerFields form={form} server={server} />
      {effects && (
        <Notice tone="warn" title="Not saved yet: this edit has side effects">
          <ul>
            {effects.map(({ code, message }) => (
              <li key={code}>{message}</li>
            ))}
          </ul>
        </Notice>
      )}
    </Form>
  );
}

function DeleteForm({ server: { slug, name } }: { server: Server }) {
  const form = useForm({
    initial: { typed: '' },
    disposable: true,
    async submit({ typed }) {
      if (typed.trim() !== slug) throw fieldError('typed', 'that is not its slug');
      await api.delete('/servers/{slug}', { slug });
      navigate('/servers');
    },
    success: `Deleted ${name}`,
  });
  return (
    <Form form={form} submitLabel="Delete" submitVariant="destructive">
      <p>
        Gateways stop serving it at once, and people’s connections to it are revoked. This cannot be
        undone.
      </p>
      <TextField {...form.field('typed')} label={`Type ${slug} to confirm`} mono autoFocus />
    </Form>
  );
}

export function SettingsTab({ server }: { server: Server }) {
  return (
    <div className="stack narrow">
      <SettingsForm server={server} />
      {may(server, 'delete_servers') && (
        <Card>
          <ActionRow title="Delete this server" hint="Its call records and audit entries are kept.">
            <DialogButton label="Delete server" title={`Delete ${server.name}?`} variant="danger">
              <DeleteForm server={server} />
            </DialogButton>
          </ActionRow>
        </Card>
      )}
    </div>
  );
}

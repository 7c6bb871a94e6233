import { use, useState, type ComponentType } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { differing, same } from '../../../domain/changes.js';
import { api, may, type Server } from '../api.js';
import { SelectingGateways } from '../gateways/selecting-gateways.js';
import { DialogButton } from '../ui/dialog.js';
import { TextField } from '../ui/fields.js';
import { CloseContext, fieldError, Form, useForm } from '../ui/form.js';
import { Notice } from '../ui/notice.js';
import { ActionRow, Card } from '../ui/page.js';
import { locateSecret, ROW_MERGINGS } from './form/rows.js';
import { ServerFields, SignInFields } from './form/server-fields.js';
import { BLAME, settingsOf, valuesOf, type ServerForm, type Values } from './form/values.js';
import { EffectList, type Effects } from './offered-edit.js';
import { toastRefresh } from './refresh-outcome.js';

interface SettingsFormProps {
  readonly server: Server;
  readonly Fields: ComponentType<{ form: ServerForm; server: Server }>;
}

/** An edit with side effects is saved only by a second press, after they have been shown. */
function SettingsForm({ server, Fields }: SettingsFormProps) {
  const close = use(CloseContext);
  const [warned, setWarned] = useState<{ of: Values; effects: Effects }>();
  const form = useForm({
    initial: valuesOf(server),
    blame: BLAME,
    locate: locateSecret,
    mergings: ROW_MERGINGS,
    staysOpen: true,
    async submit(values, initial) {
      const edit = { slug: server.slug, body: differing(settingsOf(initial), settingsOf(values)) };
      if (!same(warned?.of, values)) {
        const { effects } = await api.post('/servers/{slug}/edit-preview', edit);
        // A reading alone needs no consent, so a new key is tried at once.
        const asks = effects.some(({ code }) => code !== 'reads_again');
        setWarned(asks ? { of: values, effects } : undefined);
        if (asks) return undefined;
      }
      return api.patch('/servers/{slug}', edit);
    },
    isSaved: (saved) => saved !== undefined,
    onDone(saved) {
      if (saved === undefined) return;
      toastRefresh('Saved', saved.refresh);
      setWarned(undefined);
      close?.();
    },
  });
  const effects = same(warned?.of, form.values) ? warned?.effects : undefined;
  return (
    <Form form={form} submitLabel={effects ? 'Save anyway' : 'Save'} disabled={!form.isEdited}>
      <Fields form={form} server={server} />
      {effects && (
        <Notice tone="warn" title="Not saved yet: this edit has side effects">
          <EffectList effects={effects} />
        </Notice>
      )}
    </Form>
  );
}

export const SetUpSignIn = ({ server }: { server: Server }) => (
  <DialogButton wide variant="primary" label="Set up sign-in" title={`Sign-in for ${server.name}`}>
    <SettingsForm server={server} Fields={SignInFields} />
  </DialogButton>
);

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
      <SelectingGateways slug={slug} />
      <TextField {...form.field('typed')} label={`Type ${slug} to confirm`} mono autoFocus />
    </Form>
  );
}

export function SettingsTab({ server }: { server: Server }) {
  return (
    <div className="stack narrow">
      <SettingsForm server={server} Fields={ServerFields} />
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

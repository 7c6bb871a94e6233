import { use } from 'react';
import { differing } from '../../../domain/changes.js';
import { AUDIT_ENTRIES, NOTICE_TYPES } from '../../../domain/webhooks/event-types.js';
import { api, type Webhook } from '../api.js';
import { SecretShown } from '../ui/dialog.js';
import { CheckboxesField, SelectField, SwitchField, TextField } from '../ui/fields.js';
import { CloseContext, fieldError, Form, useForm } from '../ui/form.js';
import { optionsOf } from '../ui/options.js';

type EventType = Webhook['events'][number];

export const EVENTS: Record<EventType, string> = {
  'change.waiting': 'A change waits',
  'review.requested': 'Review requested',
  'server.failing': 'Server failing',
  'server.recovered': 'Server recovered',
  'audit.entries': 'Audit entries',
};

export const FORMATS: Record<Webhook['format'], string> = {
  standard: 'Standard Webhooks',
  slack: 'Slack message',
};

interface WebhookFormProps {
  readonly team: string | undefined;
  /** The webhook that is edited. Without it, one is created. */
  readonly webhook?: Webhook;
}

export function WebhookForm({ team, webhook }: WebhookFormProps) {
  const close = use(CloseContext);
  const {
    name = '',
    format = 'standard',
    events = [...NOTICE_TYPES],
    enabled = true,
  } = webhook ?? {};
  const form = useForm({
    initial: { name, url: '', format, events, enabled },
    async submit(values, initial) {
      if (values.events.length === 0) throw fieldError('events', 'Choose at least one.');
      if (!webhook) {
        const made = await (team
          ? api.post('/teams/{team}/webhooks', { team, body: values })
          : api.post('/webhooks', { body: values }));
        return made.secret;
      }
      await api.patch('/webhooks/{id}', { id: webhook.id, body: differing(initial, values) });
      return undefined;
    },
    success: webhook ? 'Webhook saved' : 'Webhook created',
    staysOpen: true,
    onDone: (secret) => secret ?? close?.(),
  });
  const offered = optionsOf(EVENTS).filter(({ value }) => !team || value !== AUDIT_ENTRIES);
  if (form.result) {
    return (
      <SecretShown secret={form.result} label="signing secret">
        <p className="muted">With it, the receiver checks that a message comes from here.</p>
      </SecretShown>
    );
  }
  return (
    <Form form={form} submitLabel={webhook ? 'Save' : 'Create webhook'}>
      <TextField label="Name" {...form.field('name')} />
      <TextField
        mono
        label="URL"
        inputMode="url"
        placeholder={webhook ? 'Unchanged' : 'https://hooks.example.com/in'}
        hint="It is kept encrypted. Only its host is shown again."
        {...form.field('url')}
      />
      <SelectField label="Format" options={FORMATS} {...form.field('format')} />
      <CheckboxesField label="Events" options={offered} {...form.field('events')} />
      <SwitchField
        label="Enabled"
        hint="It is told nothing of what happens while it is off."
        {...form.field('enabled')}
      />
    </Form>
  );
}

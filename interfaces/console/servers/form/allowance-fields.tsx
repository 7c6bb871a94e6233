import { Plus, X } from 'lucide-react';
import { useId, useState } from 'react';
import { ALLOWANCE_LIMITS, ALLOWANCES } from '../../../../domain/server/allowances.js';
import { Button, IconButton } from '../../ui/button.js';
import { FieldError, FieldGroup, SwitchField, TextField } from '../../ui/fields.js';
import { Card } from '../../ui/page.js';
import { MEBIBYTES } from './allowance-values.js';
import type { ServerForm } from './values.js';

const SWITCHES = ['session', 'elicitation', 'instructions', 'apps', 'resourceLinks'] as const;
const SECONDS = ALLOWANCE_LIMITS.maxCallSeconds;

const LISTS = {
  query: { where: 'query', noun: 'query parameter' },
  headers: { where: 'header', noun: 'plain header' },
} as const;

function EntriesField({ form, name }: { form: ServerForm; name: keyof typeof LISTS }) {
  const id = useId();
  const { value: rows, onChange } = form.field(name);
  const { where, noun } = LISTS[name];
  const { label, about } = ALLOWANCES[name];
  return (
    <FieldGroup label={label} hint={about} error={form.errorAt(name)}>
      {rows.map((row, index) => {
        const error = form.errorAt(name, row.name.trim());
        const input = (part: 'name' | 'value', placeholder: string) => (
          <input
            className="input mono"
            aria-label={`${placeholder} of ${noun} ${index + 1}`}
            aria-invalid={!!error}
            aria-describedby={error && `${id}-${index}`}
            autoComplete="off"
            spellCheck={false}
            placeholder={placeholder}
            value={row[part]}
            onChange={({ target }) => onChange(rows.with(index, { ...row, [part]: target.value }))}
          />
        );
        return (
          <div key={index} className="stack field">
            <div className="entry">
              {input('name', 'Name')}
              {input('value', 'Value')}
              <IconButton
                icon={X}
                label={`Remove ${noun} ${index + 1}`}
                onClick={() => onChange(rows.toSpliced(index, 1))}
              />
            </div>
            <FieldError id={`${id}-${index}`} error={error} />
          </div>
        );
      })}
      <div className="row">
        <Button
          compact
          icon={Plus}
          disabled={rows.length >= ALLOWANCE_LIMITS.entries}
          onClick={() => onChange([...rows, { name: '', in: where, value: '' }])}
        >
          Add a {noun}
        </Button>
      </div>
    </FieldGroup>
  );
}

/** Most new servers need none of these, so their form begins with them folded. */
export function AllowanceFields({ form, isNew }: { form: ServerForm; isNew: boolean }) {
  const [isOpen, setIsOpen] = useState(!isNew);
  const { maxCallSeconds: call, maxMessageBytes: message } = ALLOWANCES;
  return (
    <Card
      title="What it is allowed"
      description="Each is off until you turn it on. An approval of the server covers all but the two limits."
    >
      {!isOpen && (
        <div className="row">
          <Button compact onClick={() => setIsOpen(true)}>
            Show these settings
          </Button>
        </div>
      )}
      {isOpen && (
        <>
          {SWITCHES.map((name) => (
            <SwitchField
              key={name}
              {...form.field(name)}
              label={ALLOWANCES[name].label}
              hint={ALLOWANCES[name].about}
            />
          ))}
          <EntriesField form={form} name="query" />
          <EntriesField form={form} name="headers" />
          <div className="field-row">
            <TextField
              {...form.field('maxCallSeconds')}
              label={`${call.label} (seconds)`}
              inputMode="numeric"
              placeholder="The timeout"
              hint={`${call.about} From ${SECONDS.min} to ${SECONDS.max}, or empty.`}
            />
            <TextField
              {...form.field('maxMessageBytes')}
              label={`${message.label} (MiB)`}
              inputMode="decimal"
              placeholder="1"
              hint={`${message.about} From ${MEBIBYTES}, or empty.`}
            />
          </div>
        </>
      )}
    </Card>
  );
}

import { Plus, X } from 'lucide-react';
import { ALLOWANCE_LIMITS } from '../../../../domain/server/allowances.js';
import { placeKey, secretPlaces } from '../../../../domain/server/settings.js';
import type { Server } from '../../api.js';
import { Button, IconButton } from '../../ui/button.js';
import { FieldError, SelectField, TextField } from '../../ui/fields.js';
import type { Row } from './rows.js';
import type { ServerForm } from './values.js';

export const KEPT = 'Leave it empty to keep the stored one.';
export const SEALED = 'Encrypted, and never shown again.';

const PLACES = { header: 'Header', query: 'Query parameter' };

interface SecretFieldsProps {
  readonly form: ServerForm;
  readonly saved: Server['auth'] | undefined;
}

export function SecretFields({ form, saved }: SecretFieldsProps) {
  const { value: rows, onChange } = form.field('secrets');
  const stored = saved?.mode === 'header' && saved.valueSet ? secretPlaces(saved) : [];
  /** As in the API, a stored value stays with its name, unless it is the only one. */
  const storedFor = (row: Row) =>
    rows.length === 1 && stored.length === 1
      ? stored[0]
      : stored.find((place) => placeKey(place) === placeKey(row));
  return (
    <>
      {rows.map((row, index) => {
        const bind = <Part extends keyof Row>(part: Part) => ({
          value: row[part],
          error: form.errorAt('secrets', `${index}.${part}`),
          onChange: (value: Row[Part]) => onChange(rows.with(index, { ...row, [part]: value })),
        });
        const kept = storedFor(row);
        const nth = index > 0 ? ` ${index + 1}` : '';
        const noun = (row.in === 'query' ? 'Parameter' : 'Header') + nth;
        const example = row.name === 'Authorization' ? 'Bearer …' : undefined;
        const remove = rows.length > 1 && (
          <IconButton
            icon={X}
            label={`Remove secret ${index + 1}`}
            onClick={() => onChange(rows.toSpliced(index, 1))}
          />
        );
        return (
          <div key={index} className="field-row">
            <SelectField {...bind('in')} label={`Secret${nth} goes in a`} options={PLACES} />
            <TextField {...bind('name')} label={`${noun} name`} mono />
            <TextField
              {...bind('value')}
              label={`${noun} value`}
              type="password"
              mono
              placeholder={kept ? `••••••••${kept.lastFour ?? ''}` : example}
              hint={kept ? KEPT : SEALED}
              beside={remove}
            />
          </div>
        );
      })}
      <FieldError error={form.errorAt('secrets')} />
      <div className="row">
        <Button
          compact
          icon={Plus}
          disabled={rows.length >= ALLOWANCE_LIMITS.entries}
          onClick={() => onChange([...rows, { name: '', in: 'header', value: '' }])}
        >
          Add a secret
        </Button>
      </div>
    </>
  );
}

import { Switch } from '@base-ui/react/switch';
import { useId, type ComponentProps, type ReactNode } from 'react';
import { slugOf } from '../../../domain/slug.js';
import type { Bound } from './form.js';
import { classes } from './format.js';
import { Options, type Option } from './options.js';
import { Text } from './text.js';

interface Labelled {
  readonly label: string;
  readonly hint?: ReactNode;
  readonly optional?: boolean;
  readonly error?: string | undefined;
}

export const FieldError = ({ id, error }: { id?: string; error: string | undefined }) =>
  error && (
    <p id={id} className="field-error" role="alert">
      <Text>{error}</Text>
    </p>
  );

type Wiring = Pick<ComponentProps<'input'>, 'id' | 'aria-invalid' | 'aria-describedby'>;

/** A label, a hint and an error around any control, on which `children` spreads the wiring. */
export function Field(props: Labelled & { children: (wiring: Wiring) => ReactNode }) {
  const { label, hint, optional, error, children } = props;
  const id = useId();
  const described = classes(error && `${id}-error`, !!hint && `${id}-hint`) || undefined;
  return (
    <div className="field">
      <label className="field-label" htmlFor={id}>
        {label}
        {optional && <span className="muted"> (optional)</span>}
      </label>
      {children({ id, 'aria-invalid': !!error, 'aria-describedby': described })}
      <FieldError id={`${id}-error`} error={error} />
      {hint && (
        <p id={`${id}-hint`} className="field-hint">
          {hint}
        </p>
      )}
    </div>
  );
}

type TextFieldProps = Labelled &
  Bound<string> &
  Pick<ComponentProps<'input'>, 'type' | 'placeholder' | 'autoFocus' | 'inputMode'> & {
    readonly mono?: boolean;
    /** Makes it a text area of this height. */
    readonly rows?: number;
    /** A button that stands beside it. */
    readonly beside?: ReactNode;
  };

export function TextField(props: TextFieldProps) {
  const { label, hint, optional, error, onChange, mono, beside, ...rest } = props;
  const Control = rest.rows ? 'textarea' : 'input';
  return (
    <Field {...{ label, hint, optional, error }}>
      {(wiring) => (
        <div className="field-control">
          <Control
            {...wiring}
            {...rest}
            className={classes('input', mono && 'mono')}
            autoComplete={rest.type === 'password' ? 'new-password' : 'off'}
            spellCheck={mono ? false : undefined}
            onChange={({ target }) => onChange(target.value)}
          />
          {beside}
        </div>
      )}
    </Field>
  );
}

export function SelectField<Value extends string>(
  props: Labelled & Bound<Value> & { options: readonly Option<Value>[] },
) {
  const { name, value, onChange, options, ...labelled } = props;
  return (
    <Field {...labelled}>
      {(wiring) => (
        <select
          {...wiring}
          className="input"
          name={name}
          value={value}
          onChange={({ target }) => onChange(target.value as Value)}
        >
          <Options options={options} />
        </select>
      )}
    </Field>
  );
}

export function SwitchField({ label, hint, error, value, onChange }: Labelled & Bound<boolean>) {
  const id = useId();
  return (
    <div className="field">
      <label className="choice">
        <Switch.Root
          className="switch"
          checked={value}
          onCheckedChange={(checked) => onChange(checked)}
          aria-labelledby={id}
          aria-describedby={hint ? `${id}-hint` : undefined}
        >
          <Switch.Thumb />
        </Switch.Root>
        <span>
          <span id={id} className="field-label">
            {label}
          </span>
          {hint && (
            <span id={`${id}-hint`} className="field-hint">
              {hint}
            </span>
          )}
        </span>
      </label>
      <FieldError error={error} />
    </div>
  );
}

export interface Choice<Value> extends Option<Value> {
  readonly hint?: ReactNode;
  readonly disabled?: boolean;
}

export function RadioField<Value extends string>(
  props: Labelled & Bound<Value> & { options: readonly Choice<Value>[] },
) {
  const { label, error, value, onChange, options } = props;
  const group = useId();
  return (
    <fieldset className="field">
      <legend className="field-label">{label}</legend>
      {options.map((option) => (
        <label key={option.value} className="choice boxed">
          <input
            type="radio"
            name={group}
            checked={option.value === value}
            disabled={option.disabled}
            onChange={() => onChange(option.value)}
          />
          <span>
            <span className="field-label">
              <Text>{option.label}</Text>
            </span>
            {option.hint && <span className="field-hint">{option.hint}</span>}
          </span>
        </label>
      ))}
      <FieldError error={error} />
    </fieldset>
  );
}

export function CheckboxesField<Value extends string>(
  props: Labelled & Bound<Value[]> & { options: readonly Option<Value>[] },
) {
  const { label, hint, error, value, onChange, options } = props;
  const toggled = (one: Value) =>
    value.includes(one) ? value.filter((each) => each !== one) : [...value, one];
  return (
    <fieldset className="field">
      <legend className="field-label">{label}</legend>
      <div className="checkboxes">
        {options.map((option) => (
          <label key={option.value} className="choice">
            <input
              type="checkbox"
              checked={value.includes(option.value)}
              onChange={() => onChange(toggled(option.value))}
            />
            <Text>{option.label}</Text>
          </label>
        ))}
      </div>
      <FieldError error={error} />
      {hint && <p className="field-hint">{hint}</p>}
    </fieldset>
  );
}

/** The slug follows the name until it is edited. `hint` is the slug's. */
export function NameAndSlug(props: {
  name: Bound<string>;
  slug: Bound<string>;
  hint: string;
  label?: string;
}) {
  const { name, slug, hint, label = 'Name' } = props;
  function rename(value: string) {
    if (slug.value === slugOf(name.value)) slug.onChange(slugOf(value));
    name.onChange(value);
  }
  return (
    <div className="field-row">
      <TextField label={label} {...name} onChange={rename} />
      <TextField mono label="Slug" hint={hint} {...slug} />
    </div>
  );
}

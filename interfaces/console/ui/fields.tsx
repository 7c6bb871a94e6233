import { Switch } from '@base-ui/react/switch';
import { useId, type ComponentProps, type PropsWithChildren, type ReactNode } from 'react';
import { slugOf } from '../../../domain/slug.js';
import type { Bound } from './form.js';
import { classes } from './format.js';
import { Options, optionsOf, toggled, type Choices } from './options.js';
import { Text, TextIn } from './text.js';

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
    <div className="stack field">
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
    /** Makes the field a text area of this height. */
    readonly rows?: number;
    /** A button that stands beside the field. */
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

type Choosing<Value extends string> = Labelled & { readonly options: Choices<Value> };

export function SelectField<Value extends string>(props: Choosing<Value> & Bound<Value>) {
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
    <div className="stack field">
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

/** A legend, a hint and an error around several controls. */
export const FieldGroup = ({ label, hint, error, children }: PropsWithChildren<Labelled>) => (
  <fieldset className="stack field">
    <legend className="field-label">{label}</legend>
    {children}
    <FieldError error={error} />
    {hint && <p className="field-hint">{hint}</p>}
  </fieldset>
);

export function RadioField<Value extends string>(props: Choosing<Value> & Bound<Value>) {
  const { value, onChange, options, ...labelled } = props;
  const group = useId();
  return (
    <FieldGroup {...labelled}>
      {optionsOf(options).map((option) => (
        <label key={option.value} className="choice boxed">
          <input
            type="radio"
            name={group}
            checked={option.value === value}
            disabled={option.disabled}
            onChange={() => onChange(option.value)}
          />
          <span>
            <TextIn as="span" className="field-label" text={option.label} />
            {option.hint && <span className="field-hint">{option.hint}</span>}
          </span>
        </label>
      ))}
    </FieldGroup>
  );
}

export function CheckboxesField<Value extends string>(props: Choosing<Value> & Bound<Value[]>) {
  const { value, onChange, options, ...labelled } = props;
  return (
    <FieldGroup {...labelled}>
      <div className="checkboxes">
        {optionsOf(options).map((option) => (
          <label key={option.value} className="choice">
            <input
              type="checkbox"
              checked={value.includes(option.value)}
              onChange={() => onChange(toggled(value, option.value))}
            />
            <Text>{option.label}</Text>
          </label>
        ))}
      </div>
    </FieldGroup>
  );
}

interface NameAndSlugProps {
  readonly form: { field(name: 'name' | 'slug'): Bound<string> };
  readonly hint: string;
  readonly label?: string;
}

/** The slug follows the name until it is edited. `label` is the name's, and `hint` the slug's. */
export function NameAndSlug({ form, hint, label = 'Name' }: NameAndSlugProps) {
  const [name, slug] = [form.field('name'), form.field('slug')];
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

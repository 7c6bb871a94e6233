import { createContext, use, useEffect, useRef, useState, type ReactNode } from 'react';
import { ApiError, useAction, type ActionOptions } from '../api.js';
import { Button, type ButtonProps } from './button.js';
import { capitalised } from './format.js';
import { Notice } from './notice.js';
import { Text } from './text.js';

/** What `form.field(name)` gives, to spread on a field. */
export interface Bound<Value> {
  readonly name?: string;
  readonly value: Value;
  readonly onChange: (value: Value) => void;
  readonly error?: string | undefined;
}

/** Closes the dialog that a form or a button is in. Outside a dialog it is undefined. */
export const CloseContext = createContext<(() => void) | undefined>(undefined);

interface FormOptions<Values, Result> extends Omit<ActionOptions<Result, Values>, 'onError'> {
  /** The values are named as in the API, such as `auth.name`, so that errors find their fields. */
  readonly initial: Values;
  /** An edit sends only what differs from `initial`, or it would undo what others have saved. */
  readonly submit: (values: Values, initial: Values) => Promise<Result>;
  /** The field to blame for a refusal that names none, by its code: `{ last_owner: 'role' }`. */
  readonly blame?: Readonly<Record<string, keyof Values & string>>;
  /** A form in a dialog closes the dialog when it succeeds, unless this is set. */
  readonly staysOpen?: boolean;
}

/** A `submit` throws this for a fault that it can tell without asking the API. */
export const fieldError = (field: string, message: string) =>
  new ApiError(400, { errors: [{ field, message }] });

function faultsOf(error: Error | null, blame: Readonly<Record<string, string>> = {}) {
  if (error === null) return [];
  const { errors, code = '' } = error instanceof ApiError ? error.problem : {};
  const field = code === 'slug_taken' ? 'slug' : blame[code];
  return errors ?? [{ field: field ?? '', message: error.message }];
}

const isAbout = (name: string, { field }: { field: string }) => `${field}.`.startsWith(`${name}.`);

/** Holds what was typed through any refusal, and puts each error beside its field. */
export function useForm<Values extends object, Result>(options: FormOptions<Values, Result>) {
  const [initial] = useState(options.initial);
  const [values, setValues] = useState(initial);
  const submit = (sent: Values) => options.submit(sent, initial);
  const close = use(CloseContext);
  function onDone(result: Result, sent: Values) {
    if (!options.staysOpen) close?.();
    options.onDone?.(result, sent);
  }
  const action = useAction(submit, { ...options, onDone, onError: () => undefined });
  const faults = faultsOf(action.error, options.blame);
  const set = (changed: Partial<Values>) => setValues((held) => ({ ...held, ...changed }));

  function field<Name extends keyof Values & string>(name: Name): Bound<Values[Name]> {
    const untouched = action.variables?.[name] === values[name];
    const fault = untouched ? faults.find((each) => isAbout(name, each)) : undefined;
    return {
      name,
      value: values[name],
      onChange: (value) => setValues((held) => ({ ...held, [name]: value })),
      error: fault && capitalised(fault.message),
    };
  }

  const general = faults
    .filter((fault) => !Object.keys(values).some((name) => isAbout(name, fault)))
    .map((fault) => (fault.field ? `${fault.field}: ${fault.message}` : fault.message));
  return {
    initial,
    values,
    set,
    field,
    general,
    error: action.error,
    result: action.data,
    busy: action.isPending,
    submit: () => action.mutate(values),
  };
}

interface FormProps {
  readonly form: Pick<ReturnType<typeof useForm>, 'general' | 'error' | 'busy' | 'submit'>;
  readonly submitLabel: string;
  readonly submitVariant?: ButtonProps['variant'];
  readonly disabled?: boolean;
  /** In a dialog, cancelling closes the dialog by default. */
  readonly onCancel?: () => void;
  readonly children?: ReactNode;
}

export function Form(props: FormProps) {
  const { form, submitLabel, submitVariant = 'primary', disabled, children } = props;
  const onCancel = props.onCancel ?? use(CloseContext);
  const element = useRef<HTMLFormElement>(null);
  const [isPlaced, setIsPlaced] = useState(true);
  useEffect(() => {
    element.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
    setIsPlaced(!form.error || !!element.current?.querySelector('.field-error'));
  }, [form.error]);
  // An error must show even if its field is not on the page.
  const general = form.general.join('\n') || (!isPlaced && form.error?.message);
  return (
    <form
      ref={element}
      className="stack"
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        // React passes the event from a dialog on to a form that the dialog was opened in.
        event.stopPropagation();
        if (!form.busy) form.submit();
      }}
    >
      {children}
      {general && (
        <Notice tone="bad">
          <Text lines>{general}</Text>
        </Notice>
      )}
      <div className="row form-actions">
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        <Button type="submit" variant={submitVariant} busy={form.busy} disabled={disabled}>
          {submitLabel}
        </Button>
      </div>
    </form>
  );
}

import { createContext, use, useEffect, useRef, useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { same } from '../../../domain/changes.js';
import { ApiError, useAction, type ActionOptions } from '../api.js';
import { Button, type ButtonProps } from './button.js';
import { OthersEdits, useEdits, type Mergings } from './edits.js';
import { faultInWords } from './field-words.js';
import { capitalised } from './format.js';
import { Notice } from './notice.js';
import { Text } from './text.js';
import { useUnsaved } from './unsaved.js';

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
  /**
   * What is saved now, named as in the API, such as `auth.name`, so that errors find their fields.
   * Fields that were not touched follow it when it changes, and lists merge by item.
   */
  readonly initial: Values;
  /** An edit sends only what differs from `initial`, or it would undo what others have saved. */
  readonly submit: (values: Values, initial: Values) => Promise<Result>;
  /** The field to blame for a refusal that names none, by its code: `{ last_owner: 'role' }`. */
  readonly blame?: Readonly<Record<string, keyof Values & string>>;
  /** The form's name for a field that the API names otherwise. */
  readonly locate?: (field: string) => string;
  /** A form in a dialog closes the dialog when it succeeds, unless this is set. */
  readonly staysOpen?: boolean;
  /** For the fields that are more than a plain value or a list of strings. */
  readonly mergings?: Mergings<NoInfer<Values>>;
  /** Tells a result that saved the edits from one that only looked at them. By default all save. */
  readonly isSaved?: (result: Result) => boolean;
  /** What is typed is no work, as in a confirmation, so dropping it needs no warning. */
  readonly disposable?: boolean;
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

/**
 * Holds what was typed through any refusal and any change by others, warns before it is dropped,
 * and puts each error beside its field.
 */
export function useForm<Values extends object, Result>(options: FormOptions<Values, Result>) {
  const { initial, staysOpen, isSaved = () => true, disposable = options.readOnly } = options;
  const { values, set, forget, isEdited, others } = useEdits(initial, options.mergings);
  useUnsaved(isEdited && !disposable);
  const close = use(CloseContext);
  const forgetSent = useRef(forget);
  function onDone(result: Result, sent: Values) {
    // Whatever closes or leaves the form next must find nothing unsaved.
    if (isSaved(result) && !disposable) flushSync(forgetSent.current);
    if (!staysOpen) close?.();
    options.onDone?.(result, sent);
  }
  function submit(sent: Values) {
    forgetSent.current = forget;
    return options.submit(sent, initial);
  }
  const action = useAction(submit, { ...options, onDone, onError: () => undefined });
  const faults = faultsOf(action.error, options.blame).map((fault) => ({
    ...fault,
    field: options.locate?.(fault.field) ?? fault.field,
  }));

  function field<Name extends keyof Values & string>(name: Name): Bound<Values[Name]> {
    const untouched = same(action.variables?.[name], values[name]);
    const fault = untouched ? faults.find((each) => isAbout(name, each)) : undefined;
    return {
      name,
      value: values[name],
      onChange: (value) => set({ [name]: value } as Pick<Values, Name> & Partial<Values>),
      error: fault && capitalised(fault.message),
    };
  }

  /** The error of one `part` of a field that is a list, or without it that of the list itself. */
  function errorAt(name: keyof Values & string, part?: string) {
    const path = part === undefined ? name : `${name}.${part}`;
    const fault = field(name).error && faults.find((each) => each.field === path);
    return fault ? capitalised(fault.message) : undefined;
  }

  const general = faults
    .filter((fault) => !Object.keys(values).some((name) => isAbout(name, fault)))
    .map(faultInWords);
  return {
    initial,
    values,
    set,
    field,
    errorAt,
    isEdited,
    others,
    general,
    error: action.error,
    /** A refusal is about the values that were sent, and says nothing of later ones. */
    isAsSent: same(action.variables, values),
    result: action.data,
    busy: action.isPending,
    submit: () => action.mutate(values),
  };
}

type Shown = 'others' | 'general' | 'error' | 'isAsSent' | 'busy' | 'submit';

interface FormProps {
  readonly form: Pick<ReturnType<typeof useForm>, Shown>;
  readonly submitLabel: string;
  readonly submitVariant?: ButtonProps['variant'];
  readonly disabled?: boolean;
  /** Enter in a text field does not submit the form, which is long and takes effect at once. */
  readonly byButtonOnly?: boolean;
  /** In a dialog, cancelling closes the dialog by default. */
  readonly onCancel?: () => void;
  readonly children?: ReactNode;
}

/** In these, Enter is meant to search or to choose. */
const CHOOSERS = 'select, input:is([type=search], [type=checkbox], [type=radio], [role=combobox])';

export function Form(props: FormProps) {
  const { form, submitLabel, submitVariant = 'primary', disabled, byButtonOnly, children } = props;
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
      onKeyDown={(event) => {
        const isIgnored = (event.target as Element).matches(
          byButtonOnly ? 'select, input' : CHOOSERS,
        );
        if (event.key === 'Enter' && isIgnored) event.preventDefault();
      }}
      onSubmit={(event) => {
        event.preventDefault();
        // React passes the event from a dialog on to a form that the dialog was opened in.
        event.stopPropagation();
        if (!form.busy) form.submit();
      }}
    >
      {children}
      {/* While a save is under way, the change that arrives is the person's own. */}
      {!form.busy && <OthersEdits {...form.others} />}
      {general && form.isAsSent && (
        <Notice tone="bad">
          <Text lines>{general}</Text>
        </Notice>
      )}
      <div className="row form-actions">
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        <Button
          type="submit"
          variant={submitVariant}
          busy={form.busy}
          disabled={!form.busy && (disabled || form.others.clashes.length > 0)}
        >
          {submitLabel}
        </Button>
      </div>
    </form>
  );
}

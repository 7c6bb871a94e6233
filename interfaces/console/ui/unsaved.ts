import { createContext, use, useId, useLayoutEffect } from 'react';

/** The id of the dialog that a component is in. */
export const DialogIdContext = createContext<string | undefined>(undefined);

/** Each component that holds unsaved edits, with the dialog that it is in. */
const holders = new Map<string, string | undefined>();

/** Hears of each holder that has saved its edits or has gone. */
export const settled = new EventTarget();

/** The holders in the dialog with this id or, without one, all of them. */
const holdersIn = (dialog?: string) =>
  [...holders].filter(([, within]) => dialog === undefined || within === dialog);

export const hasUnsaved = (dialog?: string) => holdersIn(dialog).length > 0;

/** The person has agreed to lose these edits, and is not asked again on the way out. */
export function abandon(dialog?: string) {
  for (const [id] of holdersIn(dialog)) holders.delete(id);
}

/** While `isUnsaved`, leaving the page or closing the component's dialog asks first. */
export function useUnsaved(isUnsaved: boolean) {
  const [id, dialog] = [useId(), use(DialogIdContext)];
  useLayoutEffect(() => {
    if (!isUnsaved) return undefined;
    holders.set(id, dialog);
    return () => {
      holders.delete(id);
      settled.dispatchEvent(new Event('change'));
    };
  }, [id, dialog, isUnsaved]);
}

addEventListener('beforeunload', (event) => hasUnsaved() && event.preventDefault());

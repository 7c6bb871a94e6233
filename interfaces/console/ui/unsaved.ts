import { createContext, use, useLayoutEffect } from 'react';
import { createStore } from '../store.js';

/** The id of the dialog that a component is in. */
export const DialogIdContext = createContext<string | undefined>(undefined);

/** Each component that holds unsaved edits, with the dialog that it is in. */
export const holders = createStore<readonly { dialog: string | undefined }[]>([]);

/** The holders in the dialog with this id or, without one, all of them. */
const holdersIn = (dialog?: string) =>
  holders.get().filter((holder) => dialog === undefined || holder.dialog === dialog);

const remove = (gone: readonly object[]) =>
  holders.set(holders.get().filter((holder) => !gone.includes(holder)));

export const hasUnsaved = (dialog?: string) => holdersIn(dialog).length > 0;

/** The person has agreed to lose these edits, and is not asked again on the way out. */
export const abandon = (dialog?: string) => remove(holdersIn(dialog));

/** While `isUnsaved`, leaving the page or closing the component's dialog asks first. */
export function useUnsaved(isUnsaved: boolean) {
  const dialog = use(DialogIdContext);
  useLayoutEffect(() => {
    if (!isUnsaved) return undefined;
    const holder = { dialog };
    holders.set([...holders.get(), holder]);
    return () => remove([holder]);
  }, [dialog, isUnsaved]);
}

addEventListener('beforeunload', (event) => hasUnsaved() && event.preventDefault());

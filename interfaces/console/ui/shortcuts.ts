import { useEffect, useEffectEvent } from 'react';

const TAKES_KEYS = 'input:not([type="checkbox"]), textarea, select';

/** Single keys for a page. They are off in a text field and while a dialog is open. */
export function useShortcuts(actions: Readonly<Record<string, (event: KeyboardEvent) => void>>) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    const action = actions[key];
    if (action === undefined || ctrlKey || metaKey || altKey) return;
    if (target instanceof Element && target.matches(TAKES_KEYS)) return;
    if (document.querySelector('[role="dialog"]')) return;
    event.preventDefault();
    action(event);
  });
  useEffect(() => {
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}

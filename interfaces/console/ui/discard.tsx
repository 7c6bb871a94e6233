import { useId, useLayoutEffect, useRef, useState } from 'react';
import { createPortal } from 'react-dom';
import { Button } from './button.js';
import { abandon, hasUnsaved } from './unsaved.js';

interface Answers {
  readonly onKeep: () => void;
  readonly onDiscard: () => void;
}

/** The browser's own modal dialog lies above any other that is open, and gives the focus back. */
export function DiscardQuestion({ onKeep, onDiscard }: Answers) {
  const id = useId();
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return createPortal(
    <dialog
      ref={element}
      role="alertdialog"
      className="stack dialog question"
      aria-labelledby={id}
      aria-describedby={`${id}-text`}
      onCancel={onKeep}
      // The keys are not for the page or the dialog beneath.
      onKeyDown={(event) => event.stopPropagation()}
    >
      <h2 id={id}>Discard your edits?</h2>
      <p id={`${id}-text`}>They are not saved.</p>
      <div className="row form-actions">
        <Button onClick={onKeep}>Keep editing</Button>
        <Button variant="destructive" onClick={onDiscard}>
          Discard edits
        </Button>
      </div>
    </dialog>,
    document.body,
  );
}

/** Guards an `act` that drops the edits in `dialog`, or all edits. Render the `question`. */
export function useDiscarding(act: () => void, dialog?: string) {
  const [isAsking, setIsAsking] = useState(false);
  function discard() {
    setIsAsking(false);
    abandon(dialog);
    act();
  }
  return {
    attempt: () => (hasUnsaved(dialog) ? setIsAsking(true) : act()),
    question: isAsking && <DiscardQuestion onKeep={() => setIsAsking(false)} onDiscard={discard} />,
  };
}

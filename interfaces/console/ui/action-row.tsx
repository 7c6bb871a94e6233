import type { ReactNode } from 'react';

/** Something that can be done, said beside its button. Belongs in a `Card`. */
export const ActionRow = (props: { title: string; hint: string; children: ReactNode }) => (
  <div className="row">
    <div className="row-text">
      <strong>{props.title}</strong>
      <p className="field-hint">{props.hint}</p>
    </div>
    {props.children}
  </div>
);

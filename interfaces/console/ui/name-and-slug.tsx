import { slugOf } from '../../../domain/slug.js';
import { TextField } from './fields.js';
import type { Bound } from './form.js';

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

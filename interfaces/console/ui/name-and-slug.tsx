import { TextField } from './fields.js';
import type { Bound } from './form.js';
import { slugOf } from './format.js';

/** The slug follows the name until it is edited. `hint` is the slug's. */
export function NameAndSlug(props: { name: Bound<string>; slug: Bound<string>; hint: string }) {
  const { name, slug, hint } = props;
  function rename(value: string) {
    if (slug.value === slugOf(name.value)) slug.onChange(slugOf(value));
    name.onChange(value);
  }
  return (
    <div className="field-row">
      <TextField label="Name" {...name} onChange={rename} />
      <TextField mono label="Slug" hint={hint} {...slug} />
    </div>
  );
}

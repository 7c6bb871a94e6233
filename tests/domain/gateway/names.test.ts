import fc from 'fast-check';
import t from 'tap';
import {
  fittedName,
  qualifiedName,
  qualifiedUri,
  splitName,
  splitUri,
} from '../../../domain/gateway/names.js';

const slugs = fc.stringMatching(/^[a-z0-9][a-z0-9-]{0,47}$/);
const names = fc.string({
  unit: fc.constantFrom('_', '/', '.', 'a', '😀'),
  minLength: 1,
  maxLength: 90,
  size: 'max',
});
const holds = (t, property) =>
  t.doesNotThrow(() => fc.assert(fc.property(slugs, names, property), { seed: 1 }));
const free = () => false;

t.test('any name or URI comes back apart as it was put together', async (t) => {
  holds(t, (slug, own) =>
    [splitName(qualifiedName(slug, own)), splitUri(qualifiedUri(slug, own))].every(
      (parts) => parts.slug === slug && parts.own === own,
    ),
  );
  t.same(['plain', '__a'].map(splitName), [undefined, undefined]);
  t.same(['doc://a/b', 'omp://a', 'omp:///a'].map(splitUri), [undefined, undefined, undefined]);
});

t.test('a listed name fits in 64 characters, and is changed only if it must be', async (t) => {
  holds(t, (slug, own) => {
    const [listed, full] = [fittedName(slug, own, free), own].map((name) =>
      qualifiedName(slug, name),
    );
    return listed.length <= 64 && listed.isWellFormed() && (full.length > 64 || listed === full);
  });
});

t.test('the shortened form is fixed, and yields to a tool that really has that name', async (t) => {
  const [slug, own] = ['s'.repeat(48), 'summarise_the_quarterly_report'];
  const short = fittedName(slug, own, free);
  t.equal(short, 'summa_f3a97585');
  t.not(
    fittedName(slug, own, (name) => name === short),
    short,
  );
});

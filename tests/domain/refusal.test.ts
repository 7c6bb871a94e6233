import t from 'tap';
import { invalid } from '../../domain/refusal.js';

t.test('invalid input names its field', async (t) => {
  t.same(invalid('url', 'is empty').details, { errors: [{ field: 'url', message: 'is empty' }] });
});

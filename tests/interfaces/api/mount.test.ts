import Fastify from 'fastify';
import t from 'tap';
import { anyPerson } from '../../../application/use-case.js';
import { mountApi } from '../../../interfaces/api/mount.js';

const route = { summary: 'A route', handler: () => 'hello' };
const mounting = (declare) => mountApi(Fastify(), { version: '0' }, (api) => declare(api('Tag')));

t.test('a route that does not say who may call it stops the start', async (t) => {
  const open = mounting(({ get }) => get('/open', undefined, route));
  await t.rejects(open, /\/open does not declare who may call it/);
});

t.test('so does one that changes something and names no use case', async (t) => {
  const direct = mounting(({ post }) => post('/direct', anyPerson, route));
  await t.rejects(direct, /\/direct does not declare who may call it/);
});

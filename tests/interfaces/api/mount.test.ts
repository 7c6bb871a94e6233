import Fastify from 'fastify';
import t from 'tap';
import { signedIn } from '../../../interfaces/api/guards.js';
import { mountApi } from '../../../interfaces/api/mount.js';

t.test('a route that does not say who may call it stops the start', async (t) => {
  const mounting = mountApi(Fastify(), { version: '0' }, (api) => api.get('/open', () => 'hello'));
  await t.rejects(mounting, /\/open does not declare who may call it/);
});

t.test('so does one that changes something and names no use case', async (t) => {
  const route = (api) => api.post('/direct', { config: signedIn }, () => 'done');
  await t.rejects(mountApi(Fastify(), { version: '0' }, route), /\/direct .* names no use case/);
});

import Fastify from 'fastify';
import t from 'tap';
import { mountApi } from '../../../interfaces/api/mount.js';

t.test('a route that does not say who may call it stops the start', async (t) => {
  const mounting = mountApi(Fastify(), { version: '0' }, (api) => api.get('/open', () => 'hello'));
  await t.rejects(mounting, /\/open does not declare who may call it/);
});

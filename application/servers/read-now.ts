import { useCase } from '../use-case.js';
import { checkServer } from './check-server.js';
import { refreshServer } from './refresh-server.js';
import { onServer } from './server-commands.js';

export const refreshNow = useCase(onServer('edit_servers'), ({ services, asker, server }) =>
  refreshServer(services, asker, server, 'refresh'),
);

export const checkNow = useCase(onServer('edit_servers'), ({ services, asker, server }) =>
  checkServer(services, asker, server, 'manual'),
);

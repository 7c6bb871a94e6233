// A preload for servers that would bind every interface. It prints the address that they get.
import { Server } from 'node:net';

// oxlint-disable-next-line typescript/unbound-method
const { listen } = Server.prototype;

Server.prototype.listen = function (...args) {
  const place = args[0]?.path ?? args[0];
  if (typeof place === 'string' && place.startsWith('/')) return listen.apply(this, args);
  this.once('listening', () => {
    const { address, port } = this.address();
    console.log(`Bound to ${address}:${port}`);
  });
  const callback = args.find((arg) => typeof arg === 'function');
  return listen.call(this, { host: '127.0.0.1', port: 0 }, callback);
};

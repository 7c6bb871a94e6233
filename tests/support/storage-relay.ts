import { once } from 'node:events';
import { connect, createServer, type NetConnectOpts } from 'node:net';

/** A TCP relay on loopback in front of a store, which fails as a network does. */
export async function startRelay(target: NetConnectOpts, port = 0) {
  const sockets = new Set();
  let state = 'up';
  let loseReplyTo;
  let watch;

  const server = createServer({ noDelay: true }, (client) => {
    if (state === 'cut') return void client.destroy();
    const store = connect({ ...target, noDelay: true });
    let losing = false;
    client.on('data', (bytes) => {
      if (loseReplyTo && bytes.includes(loseReplyTo)) [losing, loseReplyTo] = [true, undefined];
      if (watch && bytes.includes(watch.text)) watch.act();
      if (!store.destroyed) store.write(bytes);
    });
    store.on('data', (bytes) => (losing ? client.destroy() : client.write(bytes)));
    for (const [socket, peer] of [
      [client, store],
      [store, client],
    ]) {
      sockets.add(socket);
      if (state === 'frozen') socket.pause();
      socket.on('error', () => {});
      socket.on('close', () => {
        sockets.delete(socket);
        peer.resume().end();
      });
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  const dropConnections = () => sockets.forEach((socket) => socket.destroy());
  return {
    port: server.address().port,
    dropConnections,
    /** Drops every connection, and new ones until `restore`. */
    cut() {
      state = 'cut';
      dropConnections();
    },
    /** Keeps connections open but passes nothing on until `restore`. */
    freeze() {
      state = 'frozen';
      sockets.forEach((socket) => socket.pause());
    },
    restore() {
      state = 'up';
      sockets.forEach((socket) => socket.resume());
    },
    /** Passes on the next request that holds `text`, and loses the reply. Gives a check of that. */
    loseReplyTo(text: string) {
      loseReplyTo = text;
      return () => loseReplyTo === undefined;
    },
    /** Calls `act` just before the next request that holds `text` is passed on. Gives a check of that. */
    before(text: string, act: () => void) {
      watch = {
        text,
        act() {
          watch = undefined;
          act();
        },
      };
      return () => watch === undefined;
    },
    stop() {
      server.close();
      dropConnections();
    },
  };
}

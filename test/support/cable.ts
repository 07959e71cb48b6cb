import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** A TCP relay to a loopback port, which can fail in the ways that a network does. */
export async function startCable(targetPort: number) {
  const sockets = new Set<Socket>();
  const state = { plugged: true, connections: 0 };
  const server = createServer((near) => {
    if (!state.plugged) return void near.destroy();
    state.connections++;
    const far = connect(targetPort, '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from.pipe(to);
      from.on('error', () => to.destroy()).on('close', () => sockets.delete(from));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const unplug = () => {
    state.plugged = false;
    for (const socket of sockets) socket.destroy();
  };
  return {
    port: (server.address() as AddressInfo).port,
    connections: () => state.connections,
    unplug,
    plugIn: () => void (state.plugged = true),
    /** The connections that are open stay open and carry nothing. New ones work. */
    goSilent: () => sockets.forEach((socket) => socket.unpipe()),
    close() {
      unplug();
      server.close();
    },
  };
}

import { randomInt } from 'node:crypto';
import { createSocket, type Socket } from 'node:dgram';
import { createServer } from 'node:net';
import { ProgramError } from './errors.js';

export const LOOPBACK = '127.0.0.1';

// Below the range that the system hands to outgoing connections and to listeners on port 0.
const FIRST_PORT = 12_000;
const LAST_PORT = 30_000;
const ATTEMPTS = 200;
const HELD_MS = 120_000;

/**
 * A free TCP port for a child to listen on. Until it does, the UDP port of the same number is held
 * as a lock, so that no other process that picks its ports here can take it.
 */
export async function reservePort(): Promise<number> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const port = randomInt(FIRST_PORT, LAST_PORT);
    const lock = await lockPort(port);
    if (lock && (await isFree(port))) {
      setTimeout(() => lock.close(), HELD_MS).unref();
      return port;
    }
    lock?.close();
  }
  throw new ProgramError(`No port from ${FIRST_PORT} to ${LAST_PORT} is free on ${LOOPBACK}.`);
}

function lockPort(port: number): Promise<Socket | undefined> {
  return new Promise((resolve) => {
    const socket = createSocket('udp4').unref();
    socket.once('error', () => socket.close(() => resolve(undefined)));
    socket.bind(port, LOOPBACK, () => resolve(socket));
  });
}

export function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(false));
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}

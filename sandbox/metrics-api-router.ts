import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { LOOPBACK } from '../programs/ports.js';

const CHECK_MS = 500;

/** Each worker that is started from sandbox.json adds a line to it. */
export function portsFileBeside(kubeconfig: string): string {
  return join(dirname(kubeconfig), 'metrics-api-ports');
}

/** Does a Service's job: when the worker that serves has gone, moves on to one that is there. */
export function routeToLiveWorker(
  firstPort: number,
  portsFile: string,
  routeTo: (port: number) => Promise<unknown>,
): { stop(): void } {
  let current = firstPort;
  async function check(): Promise<void> {
    const announced = (await readFile(portsFile, 'utf8')).trim().split('\n').map(Number);
    for (const port of [current, firstPort, ...announced]) {
      if (!(await isListening(port))) continue;
      if (port !== current) await routeTo(port);
      current = port;
      return;
    }
  }
  // There is no file until such a worker starts, and whatever else fails is tried again.
  const timer = setInterval(() => void check().catch(() => {}), CHECK_MS).unref();
  return { stop: () => clearInterval(timer) };
}

function isListening(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

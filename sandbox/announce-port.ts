// Runs first in a worker that someone else starts from sandbox.json. With no pod network, this is
// how the sandbox learns where that worker serves the external metrics API.
import { appendFile } from 'node:fs/promises';
import { isMainThread } from 'node:worker_threads';
import { LOOPBACK, reservePort } from '../programs/ports.js';
import { portsFileBeside } from './metrics-api-router.js';

const { argv } = process;
const address = argv.indexOf('--external-metrics-addr') + 1;
const kubeconfig = argv[argv.indexOf('--kubeconfig') + 1];

if (isMainThread && address > 0 && kubeconfig) {
  const port = await reservePort();
  argv[address] = `${LOOPBACK}:${port}`;
  // If the sandbox is gone, the worker has a better error to give.
  await appendFile(portsFileBeside(kubeconfig), `${port}\n`).catch(() => {});
}

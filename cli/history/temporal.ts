// Reaches the Temporal that the worker uses: the one that the flags name, or else the one in its status.
import { hostname } from 'node:os';
import type { Client } from '@temporalio/client';
import type { Command } from 'commander';
import type { WorkerStatus } from '../../adapters/kubernetes/worker-status.js';
import { connectTemporal, TemporalUnreachable } from '../../adapters/temporal/client.js';
import { messageOf } from '../../core/errors.js';
import { SECOND } from '../../core/time.js';
import { supervise, untilReady } from '../../programs/process.js';
import { temporalOptions } from '../../workers/options.js';
import { workerOf } from '../worker.js';

/** What `kubectl port-forward` is to connect to. */
interface Forward {
  namespace: string;
  target: string;
  port: string;
}

const LOOPBACK = /^(127\.[\d.]+|localhost|\[::1\])$/;
const SERVICE = /^([a-z0-9][-a-z0-9]*)(?:\.([a-z0-9][-a-z0-9]*)\.svc(?:\..*)?)?$/;
const FORWARDING = /Forwarding from (127\.0\.0\.1:\d+)/;
const FORWARD_TIMEOUT = 20 * SECOND;

/** @throws TemporalUnreachable, which says what to do, if there is no way to it. */
export async function withTemporal<T>(
  command: Command,
  work: (client: Client) => Promise<T>,
): Promise<T> {
  const settings = temporalOptions(command);
  const { status, state } = workerOf(command);
  const use = async (address: string, namespace: string, tls?: boolean): Promise<T> => {
    const client = await connectTemporal({ ...settings, address, namespace, tls });
    return work(client).finally(() => client.connection.close());
  };
  if (settings.address) return use(settings.address, settings.namespace, settings.tls);
  if (!status) {
    throw new TemporalUnreachable(
      "No worker's status that you may read says where Temporal is: pass --temporal-address.",
    );
  }
  const { address, namespace, isEmbedded, isSecured } = status.temporal;
  if (isEmbedded && state === 'Down') {
    throw new TemporalUnreachable('The embedded Temporal runs only while a worker does.');
  }
  // Credentials go only to an address that the user has named.
  if (isSecured || (!isEmbedded && process.env.TEMPORAL_API_KEY)) {
    throw new TemporalUnreachable(
      `Pass --temporal-address ${address} --temporal-namespace ${namespace}, with your TLS flags or API key.`,
    );
  }
  const forward = forwardTo(status);
  if (!forward) return use(address, namespace, false);
  return throughKubectl(forward, command, (local) => use(local, namespace, false));
}

/** Undefined if the address means the same here as it does to the worker. */
export function forwardTo(
  { host, podNamespace, temporal }: WorkerStatus,
  ownHost = hostname(),
): Forward | undefined {
  if (host === ownHost) return undefined;
  const [, name = '', port = ''] = /^(.*):(\d+)$/.exec(temporal.address) ?? [];
  if (LOOPBACK.test(name)) {
    if (podNamespace) return { namespace: podNamespace, target: `pod/${host}`, port };
    throw new TemporalUnreachable(
      `Temporal listens only on the worker's own host, ${host}. Run this there, or forward its port ${port} and pass --temporal-address.`,
    );
  }
  const [, service, namespace = podNamespace] = SERVICE.exec(name) ?? [];
  return service && podNamespace && namespace
    ? { namespace, target: `service/${service}`, port }
    : undefined;
}

export async function throughKubectl<T>(
  { namespace, target, port }: Forward,
  command: Command,
  work: (address: string) => Promise<T>,
): Promise<T> {
  const { kubeconfig, context } = command.opts<{ kubeconfig?: string; context?: string }>();
  const args = [
    'port-forward',
    ...Object.entries({ kubeconfig, context, namespace, address: '127.0.0.1' }).flatMap(
      ([name, value]) => (value ? `--${name}=${value}` : []),
    ),
    target,
    `:${port}`,
  ];
  const kubectl = supervise({ command: 'kubectl', args });
  const local = (): string | undefined => FORWARDING.exec(kubectl.logs())?.[1];
  try {
    await untilReady(kubectl, () => local() !== undefined, FORWARD_TIMEOUT).catch(
      (error: unknown) => {
        const cause = kubectl.logs().trim() || messageOf(error);
        throw new TemporalUnreachable(
          `kubectl could not forward port ${port} of ${target} in ${namespace} (${cause}). Forward it yourself, and pass --temporal-address.`,
        );
      },
    );
    return await work(local()!);
  } finally {
    await kubectl.stop(0);
  }
}

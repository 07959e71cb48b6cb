import type { Client } from '@temporalio/client';
import { unlessStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import type { WorkerTemporal } from '../../adapters/kubernetes/worker-status.js';
import { connectTemporal, TASK_QUEUE } from '../../adapters/temporal/client.js';
import {
  checkClaim,
  isClaimed,
  probeSearchAttributes,
  SEARCH_ATTRIBUTES,
} from '../../adapters/temporal/namespace.js';
import type { KubeObject } from '../../core/api/object.js';
import type { WorkerOptions } from '../../workers/options.js';
import { ok, skipped, warning, type Verdict } from '../../core/checks.js';

export async function checkTemporal(
  options: WorkerOptions,
  kube?: KubeClient,
  ofWorker?: WorkerTemporal,
): Promise<Verdict> {
  const { address, namespace } = options.temporal;
  if (!address && ofWorker && !ofWorker.isEmbedded) {
    return skipped(
      `The worker uses ${ofWorker.address}. To check it, pass that or a forwarded port as --temporal-address.`,
    );
  }
  if (!address) {
    return skipped('The worker runs its own. For any other server, pass --temporal-address.');
  }
  const client = await connectTemporal({ ...options.temporal, address });
  try {
    if (kube) await checkOwner(client, kube);
    const { pollers } = await client.workflowService.describeTaskQueue({
      namespace,
      taskQueue: { name: TASK_QUEUE },
    });
    const found = `${address} answers for the namespace ${namespace}`;
    if (pollers.length === 0) {
      return warning(`${found}, but no worker polls ${TASK_QUEUE}. Start one with these flags.`);
    }
    return await probeSearchAttributes(client).then(
      () => ok(`${found}, and a worker has polled it in the last minutes.`),
      () =>
        warning(
          `${found}, without search attributes. To filter workflows, have an administrator add ${SEARCH_ATTRIBUTES.join(', ')} as Keywords.`,
        ),
    );
  } finally {
    await client.connection.close();
  }
}

async function checkOwner(client: Client, kube: KubeClient): Promise<void> {
  const reading = kube.get<KubeObject>(Resource.namespaces, { name: 'kube-system' });
  const uid = (await unlessStatus(reading, 403))?.metadata.uid;
  if (uid && (await isClaimed(client))) await checkClaim(client, uid);
}

// What an autoscaler that is already installed adds to the estimate: its NodeGroups and its prices.
import { unlessStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { readWorkerStatus } from '../../adapters/kubernetes/worker-status.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import { uniqBy } from '../../core/collections.js';
import { offeringKey, type Offering } from '../../core/fleet/offering.js';
import { visibleGroups } from '../cluster.js';
import { namespaceOfWorker } from '../worker.js';

export interface Installation {
  groups: NodeGroup[];
  /** What the worker last saw on sale. */
  offerings: Offering[];
}

/** Both lists are empty where nothing is installed, or the user may not read it. */
export async function readInstallation(kube: KubeClient): Promise<Installation> {
  const groups = await visibleGroups(kube);
  const status = await unlessStatus(readWorkerStatus(kube, namespaceOfWorker(groups)), 403);
  const offerings = Object.values(status?.catalogues ?? {}).flatMap((catalogue) =>
    'offerings' in catalogue ? catalogue.offerings : [],
  );
  return { groups, offerings: uniqBy(offerings, offeringKey) };
}

// Keeps one workflow running for each request that is waiting or booked. Node scaling finds the room.
import { createRequestActivities } from '../../activities/provisioning-requests/index.js';
import { aborted } from '../../adapters/abort.js';
import { systemClock } from '../../adapters/clock.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { startOrKeepTrying, watchRequests } from '../../adapters/kubernetes/request-cache.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { refOf } from '../../core/api/names.js';
import {
  isOpen,
  storedPhase,
  type ProvisioningRequest,
} from '../../core/provisioning-requests/resource.js';
import { WorkflowId } from '../../workflows/ids.js';
import type { Feature, WorkerContext } from '../feature.js';
import { leadResources } from '../resource-workflows.js';

export async function startProvisioningRequests(context: WorkerContext): Promise<Feature> {
  const { kube, options, log, metrics } = context;
  const instance = options.provisioningRequests?.instance ?? '';
  const store = new Store<ProvisioningRequest>(kube, Resource.provisioningRequests);
  const watch = watchRequests(kube, instance, log);
  await startOrKeepTrying(watch);

  // Every replica watches, but only the leader signals workflows.
  let wake: ((request: ProvisioningRequest) => void) | undefined;
  watch.onChange((before, after) => {
    if (isUnfinished(before) || isUnfinished(after)) wake?.((after ?? before)!);
  });
  const all = (): ProvisioningRequest[] => watch.all().filter(isUnfinished);

  return {
    activities: createRequestActivities({ ...context, store, instance, clock: systemClock }),
    lead(temporal, until, searchAttributes) {
      wake = leadResources(
        { temporal, until, searchAttributes, log, metrics },
        {
          type: 'provisioningRequest',
          kind: 'ProvisioningRequest',
          all,
          idOf: ({ metadata }) => WorkflowId.provisioningRequest(metadata),
          read: (request) =>
            store.read(refOf(request)).then((one) => (isUnfinished(one) ? one : undefined)),
          byNameEvery: options.syncPeriod,
        },
      );
      // Whatever changed while there was no leader has not been signalled.
      all().forEach(wake);
    },
    observe: aborted,
    ready: () => undefined,
    stop: () => watch.stop(),
  };
}

function isUnfinished(request: ProvisioningRequest | undefined): request is ProvisioningRequest {
  return request !== undefined && isOpen(storedPhase(request));
}

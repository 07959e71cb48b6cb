// The steps of a request's own workflow. Whether there is room is for the `autoscaler` workflow to say.
import type { Clock } from '../../adapters/clock.js';
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import type { EventRecorder } from '../../adapters/kubernetes/events.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import type { Store } from '../../adapters/kubernetes/store.js';
import { refOf, type ObjectRef } from '../../core/api/names.js';
import { readPodSets } from '../../core/provisioning-requests/pod-sets.js';
import {
  isOpen,
  isOurs,
  specProblem,
  storedPhase,
  type PodTemplate,
  type ProvisioningRequest,
  type RequestProblem,
} from '../../core/provisioning-requests/resource.js';
import {
  reviewConditions,
  viewOf,
  type RequestView,
} from '../../core/provisioning-requests/review.js';
import { withConditions } from '../../core/provisioning-requests/status.js';
import { announce } from './events.js';

/** `recreated` is a later request of the same name, which shares the workflow's id. */
export type Review = RequestView | { phase: 'Deleted'; recreated?: ObjectRef };

export interface RequestActivities {
  reviewRequest(this: void, ref: ObjectRef): Promise<Review>;
}

interface Dependencies {
  kube: Pick<KubeClient, 'get'>;
  store: Pick<Store<ProvisioningRequest>, 'read' | 'editStatus'>;
  events: Pick<EventRecorder, 'record'>;
  clock: Clock;
  /** The `processorInstance` that this autoscaler answers to. */
  instance: string;
}

export function createRequestActivities(dependencies: Dependencies): RequestActivities {
  return { reviewRequest: (ref) => review(dependencies, ref) };
}

async function review(dependencies: Dependencies, ref: ObjectRef): Promise<Review> {
  const { store, events, clock, instance } = dependencies;
  const request = await store.read({ namespace: ref.namespace, name: ref.name });
  if (!request || request.metadata.deletionTimestamp || !isOurs(request, instance)) {
    return { phase: 'Deleted' };
  }
  if (request.metadata.uid !== ref.uid) return { phase: 'Deleted', recreated: refOf(request) };
  const problem = await templateProblem(dependencies, request);
  const now = clock.now();
  const edited = await store.editStatus(
    ref,
    (current) =>
      isOpen(storedPhase(current))
        ? withConditions(current, reviewConditions(current, problem, now), now)
        : undefined,
    request,
  );
  if (!edited) return { phase: 'Deleted' };
  announce(events, edited);
  return viewOf(edited.after, problem !== undefined);
}

/** It asks the API server, since a request must not fail for a template that a cache has yet to see. */
async function templateProblem(
  { kube }: Dependencies,
  request: ProvisioningRequest,
): Promise<RequestProblem | undefined> {
  if (storedPhase(request) !== 'Waiting' || specProblem(request)) return undefined;
  const { namespace } = request.metadata;
  const names = new Set(
    request.spec.podSets.map(({ podTemplateRef }) => podTemplateRef.name ?? ''),
  );
  const found = await Promise.all(
    [...names]
      .filter((name) => /^[a-z0-9][a-z0-9.-]*$/.test(name))
      .map((name) => kube.get<PodTemplate>(Resource.podTemplates, { namespace, name })),
  );
  const templates = new Map(found.map((one) => [one?.metadata.name, one?.template ?? {}]));
  return readPodSets(request, (name) => templates.get(name), []).problem;
}

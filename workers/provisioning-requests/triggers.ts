import type { RequestCache } from '../../adapters/kubernetes/request-cache.js';
import { findCondition } from '../../core/api/conditions.js';
import { differs } from '../../core/differs.js';
import {
  storedPhase,
  type ProvisioningRequest,
} from '../../core/provisioning-requests/resource.js';
import { NOT_FOUND, retriesOf } from '../../core/provisioning-requests/status.js';
import { Batch } from '../batch.js';

/** A new message follows from a decision, so it is no reason for another. */
const planningFacts = (request: ProvisioningRequest | undefined): unknown =>
  request && [
    [request.metadata.uid, request.metadata.deletionTimestamp, request.spec],
    [storedPhase(request), retriesOf(request)],
    findCondition(request.status?.conditions, 'Provisioned')?.reason === NOT_FOUND,
  ];

/** Calls `decide` when a request, or something that one depends on, has changed. */
export function listenToRequests(cache: RequestCache, decide: () => void): void {
  const batch = new Batch(decide);
  cache.requests.onChange((before, after) => {
    if (differs(before, after, planningFacts)) batch.add();
  });
  for (const watch of [cache.templates, cache.runtimeClasses]) {
    watch.onChange(() => {
      if (cache.hasOpenRequest()) batch.add();
    });
  }
  cache.quotas.onChange((before, after) => {
    const [limit] = [...(before ?? []), ...(after ?? [])];
    if (limit && cache.hasOpenRequest(limit.namespace)) batch.add();
  });
}

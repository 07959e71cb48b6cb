import type { EventRecorder } from '../../adapters/kubernetes/events.js';
import type { Edited } from '../../adapters/kubernetes/store.js';
import { findCondition } from '../../core/api/conditions.js';
import type { ProvisioningRequest } from '../../core/provisioning-requests/resource.js';
import { NOT_FOUND } from '../../core/provisioning-requests/status.js';

/** Records an Event for each condition that a write has given a new reason. */
export function announce(
  events: Pick<EventRecorder, 'record'>,
  { before, after }: Edited<ProvisioningRequest>,
): void {
  for (const { type, reason = type, message = '' } of after.status?.conditions ?? []) {
    if (findCondition(before.status?.conditions, type)?.reason === reason) continue;
    events.record(after, { reason, message, warning: type === 'Failed' || reason === NOT_FOUND });
  }
}

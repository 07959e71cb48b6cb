import { messageOf } from '../../core/errors.js';
import { isStatus, type KubeError } from './errors.js';

/**
 * The API server works, and will not take this write: a quota, a policy or a webhook objects, a
 * webhook is down, or the namespace is being deleted. Trying again at once would change nothing.
 */
export function isRefused(error: unknown): boolean {
  const isOfWebhook = isStatus(error, 500) && /webhook/.test(messageOf(error));
  return isOfWebhook || isStatus(error, 400, 403, 404, 413, 422);
}

/** Validation, RBAC, a quota, a policy or a webhook has said no. */
export function isDenial(error: unknown): boolean {
  return isStatus(error, 400, 403, 422);
}

/** An eviction was refused because of a PodDisruptionBudget. */
export function isByBudget({ causes }: KubeError): boolean {
  return causes.includes('DisruptionBudget');
}

/** For `.catch()` on a write that only informs, and whose refusal must not stop the work. */
export function ignoreRefusal(error: unknown): void {
  if (!isRefused(error)) throw error;
}

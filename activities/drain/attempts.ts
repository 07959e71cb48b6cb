// How a short activity fits into Temporal's timeouts and retries.
import { activityInfo } from '@temporalio/activity';
import { ApplicationFailure, ApplicationFailureCategory } from '@temporalio/common';
import type { Clock } from '../../adapters/clock.js';

/** Throws once the attempt has expired. */
export type Expiry = () => void;

/** The rest of the timeout is left for requests that are already on their way. */
const USABLE_SHARE = 0.8;

/**
 * An attempt that Temporal has timed out keeps running, while its workflow may undo the drain. So
 * an attempt expires before its timeout, and checks that just before it disturbs a pod.
 */
export function expiryOfAttempt(clock: Clock): Expiry {
  const expiresAt = clock.monotonic() + activityInfo().startToCloseTimeoutMs * USABLE_SHARE;
  return () => {
    if (clock.monotonic() < expiresAt) return;
    throw ApplicationFailure.retryable('The round took too long to act on.', 'Expired');
  };
}

/** For an activity that looks once, and leaves the waiting to its retry policy. */
export function notYet(message: string): ApplicationFailure {
  const category = ApplicationFailureCategory.BENIGN;
  return ApplicationFailure.create({ type: 'NotYet', message, category });
}

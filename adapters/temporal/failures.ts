// Tells Temporal which errors are worth another attempt, and how soon.
import { ApplicationFailure } from '@temporalio/common';
import { ProviderError } from '../../core/fleet/provider.js';
import { SECOND } from '../../core/time.js';
import { KubeError } from '../kubernetes/errors.js';
import { isRefused } from '../kubernetes/refusals.js';

/** Any other error is left as it is, and Temporal retries it by the step's policy. */
export function classified(error: unknown): unknown {
  if (!(error instanceof KubeError || error instanceof ProviderError)) return error;
  const { name, message, retryAfterSeconds } = error;
  return ApplicationFailure.create({
    type: name,
    message,
    nonRetryable: error instanceof KubeError ? isRefused(error) : isFinal(error),
    nextRetryDelay: retryAfterSeconds ? retryAfterSeconds * SECOND : undefined,
  });
}

function isFinal({ kind }: ProviderError): boolean {
  return kind !== 'Transient' && kind !== 'Unclear';
}

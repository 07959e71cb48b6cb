import type { ServerResponse } from 'node:http';
import { gatewayPage, type Reply } from '../http.js';
import { busy, denied, invalid, Refusal, tooManyOperations } from './refusals.js';

const OPERATION = 'operation-1700000000000-upgrade';

const refusing = (refusal: Refusal) => (): Reply => refusal.reply;

/** Each gives the reply to send in place of the true one, if there is to be any. */
export const FAULTS = {
  /** Unlike the others, the call takes effect by default. */
  'lost-reply': (response: ServerResponse): undefined => void response.destroy(),
  hang: (): undefined => undefined,
  'bad-gateway': (): Reply => gatewayPage(502, 'Bad Gateway'),
  garbage: (): Reply => gatewayPage(200, 'Down for maintenance'),
  unavailable: refusing(new Refusal(503, 'UNAVAILABLE', 'The service is currently unavailable.')),
  busy: refusing(busy(OPERATION)),
  'busy-in-older-words': refusing(
    new Refusal(
      400,
      'FAILED_PRECONDITION',
      `Operation ${OPERATION} is currently upgrading the cluster. Please wait and try again once it is done.`,
    ),
  ),
  'too-many-operations': refusing(tooManyOperations()),
  quota: refusing(
    new Refusal(
      403,
      'PERMISSION_DENIED',
      'Insufficient regional quota to satisfy request: resource "CPUS": request requires 12 and is short 4.',
    ),
  ),
  'rate-limit': refusing(rateLimited()),
  denied: refusing(denied('iam.serviceAccounts.actAs')),
  invalid: refusing(invalid('Request contains an invalid argument.')),
};

export function rateLimited(): Refusal {
  return new Refusal(403, 'PERMISSION_DENIED', "Quota exceeded for quota metric 'Queries'.", {
    errors: [{ reason: 'rateLimitExceeded', domain: 'usageLimits' }],
  });
}

export function apiDisabled(title: string): Refusal {
  const message = `${title} has not been used in this project before or it is disabled.`;
  return new Refusal(403, 'PERMISSION_DENIED', message, {
    details: [{ '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason: 'SERVICE_DISABLED' }],
  });
}

export type FaultKind = keyof typeof FAULTS;

export interface Fault {
  kind: FaultKind;
  /** Whether the call is carried out all the same. */
  takesEffect: boolean;
  /** How many more calls fail. Infinity means all of them. */
  times: number;
}

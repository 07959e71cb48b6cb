import { gatewayPage } from '../http.js';
import { busy, denied, invalid, rateLimited, Refusal, tooManyOperations } from './refusals.js';

const OPERATION = 'operation-1700000000000-upgrade';

/** The reply that each fault sends in place of the true one, if there is to be any. */
export const FAULTS = {
  'lost-reply': undefined,
  hang: undefined,
  'bad-gateway': gatewayPage(502, 'Bad Gateway'),
  garbage: gatewayPage(200, 'Down for maintenance'),
  unavailable: new Refusal(503, 'UNAVAILABLE', 'The service is currently unavailable.').reply,
  busy: busy(OPERATION).reply,
  'busy-in-older-words': new Refusal(
    400,
    'FAILED_PRECONDITION',
    `Operation ${OPERATION} is currently upgrading the cluster. Please wait and try again once it is done.`,
  ).reply,
  'too-many-operations': tooManyOperations().reply,
  quota: new Refusal(
    403,
    'PERMISSION_DENIED',
    'Insufficient regional quota to satisfy request: resource "CPUS": request requires 12 and is short 4.',
  ).reply,
  'rate-limit': rateLimited().reply,
  denied: denied('iam.serviceAccounts.actAs').reply,
  invalid: invalid('Request contains an invalid argument.').reply,
};

export type FaultKind = keyof typeof FAULTS;

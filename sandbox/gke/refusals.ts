// Google's errors, in the shape and, where it is known, the words that it uses.
import type { Reply } from '../http.js';

export class Refusal extends Error {
  override name = 'Refusal';
  readonly reply: Reply;

  constructor(code: number, status: string, message: string, extras: object = {}) {
    super(message);
    this.reply = { status: code, body: { error: { code, message, status, ...extras } } };
  }
}

const RPC = 'type.googleapis.com/google.rpc';

export const invalid = (message: string): Refusal => new Refusal(400, 'INVALID_ARGUMENT', message);

/** Throws, so that it can follow a look-up and `??`. */
export function notFound(what: string): never {
  throw new Refusal(404, 'NOT_FOUND', `Not found: ${what}.`);
}

export const alreadyExists = (what: string): Refusal =>
  new Refusal(409, 'ALREADY_EXISTS', `Already exists: ${what}.`);

export const staleEtag = (): Refusal =>
  new Refusal(409, 'ABORTED', 'The etag does not match that of the node pool.');

export const unauthenticated = (): Refusal =>
  new Refusal(401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.');

export const denied = (permission: string): Refusal =>
  new Refusal(403, 'PERMISSION_DENIED', `Required "${permission}" permission(s).`);

export const noAccessTo = (account: string): Refusal =>
  invalid(
    `The user does not have access to service account "${account}". Ask a project owner to grant you the iam.serviceAccountUser role on the service account.`,
  );

export function busy(operation: string): Refusal {
  const message = `Cluster is running incompatible operation ${operation}.`;
  const details = [
    { '@type': `${RPC}.RequestInfo`, requestId: '0x1f2e3d' },
    { '@type': `${RPC}.ErrorInfo`, reason: 'CLUSTER_ALREADY_HAS_OPERATION' },
  ];
  return new Refusal(400, 'FAILED_PRECONDITION', message, { details });
}

export const tooManyOperations = (): Refusal =>
  new Refusal(429, 'RESOURCE_EXHAUSTED', 'The cluster hits the concurrent operations quota 5.');

export const rateLimited = (): Refusal =>
  new Refusal(403, 'PERMISSION_DENIED', "Quota exceeded for quota metric 'Queries'.", {
    errors: [{ reason: 'rateLimitExceeded', domain: 'usageLimits' }],
  });

export function apiDisabled(title: string): Refusal {
  const message = `${title} has not been used in this project before or it is disabled.`;
  const details = [{ '@type': `${RPC}.ErrorInfo`, reason: 'SERVICE_DISABLED' }];
  return new Refusal(403, 'PERMISSION_DENIED', message, { details });
}

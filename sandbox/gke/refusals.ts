// Google's errors, in the shape and, where it is known, the words that it uses.
import type { Reply } from '../http.js';

export class Refusal extends Error {
  override name = 'Refusal';

  constructor(
    private readonly code: number,
    private readonly status: string,
    message: string,
    private readonly extras: object = {},
  ) {
    super(message);
  }

  get reply(): Reply {
    const { code, status, message, extras } = this;
    return { status: code, body: { error: { code, message, status, ...extras } } };
  }
}

export const invalid = (message: string): Refusal => new Refusal(400, 'INVALID_ARGUMENT', message);

export const notFound = (what: string): Refusal =>
  new Refusal(404, 'NOT_FOUND', `Not found: ${what}.`);

export const alreadyExists = (what: string): Refusal =>
  new Refusal(409, 'ALREADY_EXISTS', `Already exists: ${what}.`);

export const staleEtag = (): Refusal =>
  new Refusal(409, 'ABORTED', 'The etag does not match that of the node pool.');

export const unauthenticated = (): Refusal =>
  new Refusal(401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.');

export const denied = (permission: string): Refusal =>
  new Refusal(403, 'PERMISSION_DENIED', `Required "${permission}" permission(s).`);

export const busy = (operation: string): Refusal =>
  new Refusal(
    400,
    'FAILED_PRECONDITION',
    `Cluster is running incompatible operation ${operation}.`,
    {
      details: [
        { '@type': 'type.googleapis.com/google.rpc.RequestInfo', requestId: '0x1f2e3d' },
        {
          '@type': 'type.googleapis.com/google.rpc.ErrorInfo',
          reason: 'CLUSTER_ALREADY_HAS_OPERATION',
        },
      ],
    },
  );

export const tooManyOperations = (): Refusal =>
  new Refusal(429, 'RESOURCE_EXHAUSTED', 'The cluster hits the concurrent operations quota 5.');

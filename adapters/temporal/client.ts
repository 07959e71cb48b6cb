import {
  Client,
  Connection,
  defaultGrpcRetryOptions,
  isGrpcServiceError,
  makeGrpcRetryInterceptor,
} from '@temporalio/client';
import { messageOf, UserError } from '../../core/errors.js';
import { SECOND } from '../../core/time.js';
import { loadCredentials } from './credentials.js';
import type { TemporalSettings } from './settings.js';

export const TASK_QUEUE = 'vpsie-autoscaler';

export type TemporalTarget = TemporalSettings & { address: string };

/** The server cannot be reached. Unlike a refusal, this is worth retrying. */
export class TemporalUnreachable extends UserError {}

const GrpcCode = { notFound: 5, permissionDenied: 7, unauthenticated: 16 };

/** A client of a namespace that is known to exist. Close it with `client.connection.close()`. */
export async function connectTemporal(target: TemporalTarget, identity?: string): Promise<Client> {
  const connection = Connection.lazy({
    address: target.address,
    ...loadCredentials(target),
    // Fewer attempts than the default, so that a dead server is reported in seconds.
    interceptors: [makeGrpcRetryInterceptor(defaultGrpcRetryOptions({ maxAttempts: 6 }))],
    channelArgs: {
      'grpc.max_reconnect_backoff_ms': 2 * SECOND,
      // The worker's own connection ignores https_proxy, and the two must agree.
      'grpc.enable_http_proxy': 0,
    },
  });
  const client = new Client({ connection, namespace: target.namespace, identity });
  try {
    await pingTemporal(client, 15 * SECOND);
    return client;
  } catch (error) {
    await connection.close();
    throw explain(error, target);
  }
}

export async function pingTemporal(client: Client, timeout: number): Promise<void> {
  const { namespace } = client.options;
  await client.withDeadline(Date.now() + timeout, () =>
    client.workflowService.describeNamespace({ namespace }),
  );
}

/** The server's own message, which the SDK wraps in a general one. */
export function causeOf(error: unknown): string {
  if (isGrpcServiceError(error)) return error.details.replace(/\s+/g, ' ').trim();
  return error instanceof Error && error.cause ? causeOf(error.cause) : messageOf(error);
}

function explain(error: unknown, { address, namespace }: TemporalTarget): UserError {
  const code: number | undefined = isGrpcServiceError(error) ? error.code : undefined;
  switch (code) {
    case GrpcCode.notFound:
      return new UserError(
        `Temporal at ${address} has no namespace "${namespace}": create it, or pass another --temporal-namespace.`,
      );
    case GrpcCode.permissionDenied:
    case GrpcCode.unauthenticated:
      return new UserError(
        `Temporal at ${address} refused our credentials for namespace "${namespace}": check the API key or the client certificate.`,
      );
    default:
      return new TemporalUnreachable(
        `Cannot reach Temporal at ${address}: check --temporal-address and the --temporal-tls flags. (${causeOf(error)})`,
      );
  }
}

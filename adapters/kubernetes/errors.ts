/** The body of the API server's refusals. */
export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { retryAfterSeconds?: number; causes?: { message?: string }[] };
}

/** A failed call to the API server. `status` is the HTTP status, or 0 when no answer came. */
export class KubeError extends Error {
  override name = 'KubeError';

  constructor(
    readonly status: number,
    readonly reason: string,
    message: string,
    readonly retryAfterSeconds?: number,
  ) {
    super(message);
  }

  static fromStatus({ code = 500, reason = 'Unknown', message, details }: Status): KubeError {
    const summary = message ?? `The Kubernetes API server answered ${code}`;
    // A refused eviction names its PodDisruptionBudget only among the causes.
    const causes = code === 429 ? (details?.causes ?? []).map((cause) => cause.message) : [];
    return new KubeError(code, reason, [summary, ...causes].join(' '), details?.retryAfterSeconds);
  }
}

export function isStatus(error: unknown, ...codes: number[]): boolean {
  return error instanceof KubeError && codes.includes(error.status);
}

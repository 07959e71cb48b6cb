/** The body of the API server's refusals. */
export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { retryAfterSeconds?: number; causes?: { reason?: string; message?: string }[] };
}

/** A failed call to the API server. `status` is the HTTP status, or 0 when no answer came. */
export class KubeError extends Error {
  override name = 'KubeError';

  constructor(
    readonly status: number,
    readonly reason: string,
    message: string,
    readonly retryAfterSeconds?: number,
    /** The types of the causes that the API server gave, such as `DisruptionBudget`. */
    readonly causes: string[] = [],
  ) {
    super(message);
  }

  static fromStatus({ code = 500, reason = 'Unknown', message, details }: Status): KubeError {
    const summary = message ?? `The Kubernetes API server answered ${code}`;
    const causes = details?.causes ?? [];
    // A refused eviction names its PodDisruptionBudget only among the causes.
    const explanations = code === 429 ? causes.map((cause) => cause.message) : [];
    const text = [summary, ...explanations].join(' ');
    const types = causes.flatMap((cause) => cause.reason ?? []);
    return new KubeError(code, reason, text, details?.retryAfterSeconds, types);
  }
}

export function isStatus(error: unknown, ...codes: number[]): boolean {
  return error instanceof KubeError && codes.includes(error.status);
}

/** Resolves to undefined if the API server answers the call with one of these codes. */
export async function unlessStatus<T>(
  call: Promise<T>,
  ...codes: number[]
): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isStatus(error, ...codes)) return undefined;
    throw error;
  }
}

// The replies in which Google's objects come, and its refusals.
import { load } from 'js-yaml';
import { z } from 'zod';
import { isRecord } from '../../../core/manifests/document.js';
import type { NodePool } from '../core/api.js';
import * as schemas from '../core/schemas.js';
import { list, text, texts } from '../core/schemas.js';

/** A pool with the fields that we have no name for, so that they can be sent back as they are. */
export const nodePool = z.unknown().transform((sent, context) => {
  const known = schemas.nodePool.safeParse(sent);
  if (known.success) return withUnknownFields(known.data, sent) as NodePool;
  for (const { path, message } of known.error.issues)
    context.addIssue({ code: 'custom', path, message });
  return z.NEVER;
});

function withUnknownFields(known: unknown, sent: unknown): unknown {
  if (Array.isArray(known) && Array.isArray(sent)) {
    return known.map((item, index) => withUnknownFields(item, sent[index]));
  }
  if (!isRecord(known) || !isRecord(sent)) return known;
  const fields = Object.keys(known).map(
    (key) => [key, withUnknownFields(known[key], sent[key])] as const,
  );
  return { ...sent, ...Object.fromEntries(fields) };
}

export const nodePools = z
  .object({ nodePools: list(schemas.nodePool) })
  .transform((reply) => reply.nodePools);

export const clusters = z.object({ clusters: list(schemas.cluster), missingZones: texts });

export const operations = z
  .object({ operations: list(schemas.operation) })
  .transform((reply) => reply.operations);

/** Keeps the line of `kube-env` that describes the nodes, or ''. The rest holds their credentials. */
export const instanceTemplate = z
  .object({
    properties: z.object({
      machineType: text,
      advancedMachineFeatures: z.object({ threadsPerCore: z.number() }).partial().prefault({}),
      metadata: z.object({ items: list(z.object({ key: text, value: text })) }).prefault({}),
    }),
  })
  .transform(({ properties: { machineType, metadata, advancedMachineFeatures } }) => {
    const kubeEnv = metadata.items.find(({ key }) => key === 'kube-env')?.value ?? '';
    const line = readKubeEnv(kubeEnv)?.AUTOSCALER_ENV_VARS;
    const autoscalerEnvVars = typeof line === 'string' ? line : '';
    return { machineType, autoscalerEnvVars, ...advancedMachineFeatures };
  });

export const managedInstances = z.object({
  managedInstances: list(schemas.managedInstance),
  nextPageToken: z.string().optional(),
});

export const permissions = z.object({ permissions: texts });

const reasons = list(z.object({ reason: text }));

export const refusal = z.object({
  error: z.object({ message: text, status: text, errors: reasons, details: reasons }),
});

/** A kube-env that is not YAML counts as empty, and the node is then predicted from its pool. */
function readKubeEnv(text: string): Record<string, unknown> | undefined {
  try {
    return load(text, { json: true }) as Record<string, unknown> | undefined;
  } catch {
    return undefined;
  }
}

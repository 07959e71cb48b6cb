// What the worker needs, checks and says at start-up on account of the Go autoscaler.
import type { Access } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import type { PolicyOptions } from '../../adapters/kubernetes/policy-source.js';
import type { Logger } from '../../adapters/telemetry/logger.js';
import type { Policy } from '../../core/config/policy.js';
import { UserError } from '../../core/errors.js';
import { to, WATCH } from '../access.js';
import type { WorkerContext } from '../feature.js';
import type { ClusterOptions, WorkerOptions } from '../options.js';

export const FIRST_START_NAME = 'vpsie-autoscaler-first-start';

/** A command has none of the worker's own options: it looks for the usual Lease, and writes nothing. */
export function policyOptions(options: ClusterOptions & Partial<WorkerOptions>): PolicyOptions {
  return {
    requireManagedLabel: options.requireManagedLabel,
    memory: { namespace: options.vpsieSecretNamespace, name: FIRST_START_NAME },
    lease: {
      namespace: options.leaderElectionNamespace ?? 'kube-system',
      name: options.leaderElectionId ?? 'vpsie-autoscaler-leader',
    },
    remember: options.dryRun === false,
  };
}

export function policyAccess(options: WorkerOptions): Access[] {
  const { memory, lease, remember } = policyOptions(options);
  const toWrite = [
    ...to(['create'], Resource.configMaps, { namespace: memory.namespace }),
    ...to(['update'], Resource.autoscalerConfigs, { subresource: 'status' }),
  ];
  return [
    ...to(WATCH, Resource.autoscalerConfigs),
    ...to(['get'], Resource.configMaps, memory),
    ...to(['get'], Resource.leases, lease),
    ...(remember ? toWrite : []),
  ];
}

/** The API server would drop the fields by which a purchase is tracked. Only ours have /scale. */
export async function refuseGoCrds({ kube, options }: WorkerContext): Promise<void> {
  const scale = { ...Resource.nodeGroups, plural: 'nodegroups/scale' };
  if (options.dryRun || (await kube.serves(scale))) return;
  throw new UserError(
    "The cluster still has the Go autoscaler's CRDs: stop it, and install ours over them. See docs/migration.md.",
  );
}

export function tellOfInheritance({ inheritance }: Policy, log: Logger): void {
  if (inheritance.found.length === 0) return;
  log.info(
    `The first start found the Go autoscaler: ${inheritance.found.join(', ')}. ` +
      'What it ignored stays without effect until you opt in; conditions say what and how.',
  );
}

// What GKE adds to a pool's settings, and which settings it refuses together.
import { bootDisksOf } from './machine-types.js';
import { invalid } from './refusals.js';
import type { PoolSettings } from './requests.js';

type Config = PoolSettings['config'];

const GVISOR = { key: 'sandbox.gke.io/runtime', value: 'gvisor' };
const WINDOWS = { key: 'node.kubernetes.io/os', value: 'windows' };

export function checkBootDisk({ machineType, diskType }: Config): void {
  if (bootDisksOf(machineType).includes(diskType)) return;
  throw invalid(`${diskType} disk type cannot be used by ${machineType} machine type.`);
}

/** A request for a new pool may not declare what GKE adds for gVisor. */
export function refuseManagedKeys({ labels, taints }: Config): void {
  if (!(GVISOR.key in labels) && !taints.some(({ key }) => key === GVISOR.key)) return;
  throw invalid(`The key "${GVISOR.key}" is managed by GKE and must not be manually specified.`);
}

/** GKE reports these with the pool's own, so a client that replaces the set can lose them. */
export function withGkeTaints(config: Config): Config {
  const isSandboxed = config.sandboxConfig?.type === 'GVISOR';
  const added = [
    ...(isSandboxed ? [GVISOR] : []),
    ...(/^windows/i.test(config.imageType) ? [WINDOWS] : []),
  ].filter(({ key }) => !config.taints.some((taint) => taint.key === key));
  return {
    ...config,
    labels: { ...config.labels, ...(isSandboxed && { [GVISOR.key]: GVISOR.value }) },
    taints: [
      ...config.taints,
      ...added.map((taint) => ({ ...taint, effect: 'NO_SCHEDULE' as const })),
    ],
  };
}

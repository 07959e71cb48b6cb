// What GKE adds to a pool's settings, and which settings it refuses together.
import { checkGpus } from './gpus.js';
import { bootDisksOf, machineType, zoneSells, type SoldType } from './machine-types.js';
import { invalid } from './refusals.js';
import type { PoolSettings } from './requests.js';
import type { Switches } from './switches.js';

type Config = PoolSettings['config'];

const GVISOR = { key: 'sandbox.gke.io/runtime', value: 'gvisor' };
const WINDOWS = { key: 'node.kubernetes.io/os', value: 'windows' };
const WITHOUT_SPOT = ['h3', 'm2'];
/** The families to which local SSDs can be added. Others have them built in, or take none. */
const WITH_ADDED_SSDS = ['a2', 'c2', 'c2d', 'g2', 'g4', 'm1', 'm3', 'n1', 'n2', 'n2d'];

/** Refuses a machine that the zones do not sell, or settings that its type cannot have. */
export function checkMachine(config: Config, zones: string[], switches: Switches): void {
  const type = machineType(config.machineType)!;
  const refuse = (what: string): never => {
    throw invalid(`${what} cannot be used by ${type.name} machine type.`);
  };
  for (const zone of zones) {
    if (!zoneSells(zone, type.name, switches)) {
      throw invalid(`Invalid machine type ${type.name} in zone ${zone}: it does not exist there.`);
    }
    const gpu = config.accelerators[0]?.acceleratorType;
    if (gpu && !zoneSells(zone, gpu, switches)) {
      throw invalid(`Accelerator type "${gpu}" does not exist in zone ${zone}.`);
    }
  }
  if (type.family === 'f1') throw invalid('Node pools of f1-micro machines are not supported.');
  if (!bootDisksOf(type.name).includes(config.diskType)) refuse(`${config.diskType} disk type`);
  checkGpus(config, type);
  if (config.spot && config.preemptible)
    throw invalid('A node pool cannot be both Spot and preemptible.');
  if ((config.spot || config.preemptible) && WITHOUT_SPOT.includes(type.family)) refuse('Spot');
  if (config.advancedMachineFeatures && (type.isSharedCpu || hasWholeCores(type)))
    refuse('threads_per_core');
  if (type.architecture === 'ARM64' && /^windows/i.test(config.imageType)) refuse('Windows');
  if (type.isSharedCpu && config.sandboxConfig) refuse('GKE Sandbox');

  const ssds =
    (config.localSsdCount ?? 0) +
    (config.localNvmeSsdBlockConfig?.localSsdCount ?? 0) +
    (config.ephemeralStorageLocalSsdConfig?.localSsdCount ?? 0);
  const builtIn = type.bundledLocalSsds?.partitionCount;
  const fits = builtIn ? ssds === builtIn : WITH_ADDED_SSDS.includes(type.family);
  if (ssds > 0 && !fits) refuse(`A count of ${ssds} local SSDs`);
}

function hasWholeCores({ architecture, family }: SoldType): boolean {
  return architecture === 'ARM64' || ['t2d', 'h3', 'h4d'].includes(family);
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

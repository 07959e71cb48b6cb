// The labels, taints and free room of a pool's next node. The pool's instance template states
// them. Where that cannot be read, they are predicted from the settings of the pool and its cluster.
import { digest } from '../../../core/digest.js';
import type { Offering } from '../../../core/fleet/offering.js';
import { Label } from '../../../core/api/names.js';
import type { Taint } from '../../../core/api/object.js';
import { GPU, maxPodsOf, predictAllocatable, TPU } from './allocatable.js';
import {
  LAST_APPLIED_LABELS,
  type ClusterFeatures,
  type MachineType,
  type NodePool,
} from './api.js';
import { diskTypeLabels } from './disk-types.js';
import type { KubeEnv } from './kube-env.js';
import { familyOf } from './families.js';
import { gpuDevices, usesGpuDriver } from './dra.js';
import { gpuSharingLabels } from './gpu-sharing.js';
import { ephemeralSsdsOf, gpusOf, isSpot, osOf, tpusOf } from './hardware.js';
import { POOL_LABEL } from './drained-pools.js';

type Labels = Record<string, string>;

export interface PoolFacts {
  pool: NodePool;
  type: MachineType;
  features: ClusterFeatures;
  kubeEnv?: KubeEnv;
}

type NodeTemplate = Required<
  Pick<Offering, 'allocatable' | 'labels' | 'taints' | 'template' | 'readyAnnotation'>
> &
  Pick<Offering, 'devices'>;

const ARCH = 'kubernetes.io/arch';
const SANDBOX = 'sandbox.gke.io/runtime';
const EFFECTS: Record<string, string> = {
  PREFER_NO_SCHEDULE: 'PreferNoSchedule',
  NO_EXECUTE: 'NoExecute',
};

export function nodeTemplateOf(facts: PoolFacts, zone: string): NodeTemplate {
  const { pool, type, features, kubeEnv } = facts;
  const kind = kindLabels(pool, type);
  const runsKubeProxy = !features.dataplaneV2 && osOf(pool) === 'linux';
  const gpus = usesGpuDriver({ ...kubeEnv?.labels, ...pool.config.labels }) && gpusOf(pool, type);
  return {
    allocatable: predictAllocatable(pool, type, { kubeEnv, runsKubeProxy }),
    labels: {
      ...kind,
      ...diskTypeLabels(familyOf(type), pool.config.diskType),
      ...(kubeEnv?.labels ?? predictedLabels(facts)),
      ...pool.config.labels,
      ...placeLabels(type, zone),
    },
    taints: taintsOf(facts),
    ...(gpus && { devices: gpuDevices(gpus) }),
    // What was learned is stored under this, so it must not depend on whether kube-env was read.
    template: digest(JSON.stringify([predictAllocatable(pool, type), kind])),
    readyAnnotation: LAST_APPLIED_LABELS,
  };
}

/** A change to any of these makes the pool's nodes another kind. */
function kindLabels(pool: NodePool, type: MachineType): Labels {
  const { spot, preemptible, imageType, diskType } = pool.config;
  const model = spot ? 'spot' : preemptible ? 'preemptible' : 'standard';
  const gpus = gpusOf(pool, type);
  return {
    [Label.instanceType]: type.name,
    [ARCH]: type.architecture === 'ARM64' ? 'arm64' : 'amd64',
    'kubernetes.io/os': osOf(pool),
    [POOL_LABEL]: pool.name,
    'cloud.google.com/machine-family': familyOf(type),
    'cloud.google.com/gke-os-distribution': imageType.split('_')[0]!.toLowerCase(),
    'cloud.google.com/gke-boot-disk': diskType,
    'cloud.google.com/gke-provisioning': model,
    ...(isSpot(pool) && { [`cloud.google.com/gke-${model}`]: 'true' }),
    ...(gpus && { 'cloud.google.com/gke-accelerator': gpus.type }),
  };
}

function placeLabels(type: MachineType, zone: string): Labels {
  const region = zone.replace(/-[^-]+$/, '');
  return {
    'beta.kubernetes.io/instance-type': type.name,
    'failure-domain.beta.kubernetes.io/region': region,
    'failure-domain.beta.kubernetes.io/zone': zone,
    'topology.gke.io/zone': zone,
    'topology.kubernetes.io/region': region,
  };
}

function predictedLabels(facts: PoolFacts): Labels {
  const { pool, type, features } = facts;
  const logging = pool.config.loggingConfig?.variantConfig?.variant ?? features.loggingVariant;
  const isPrivate = pool.networkConfig?.enablePrivateNodes ?? features.privateNodes;
  const sandbox = sandboxOf(pool);
  return {
    ...(osOf(pool) === 'linux' && addonLabels(facts)),
    ...(sandbox && { [SANDBOX]: sandbox }),
    ...gpuSharingLabels(pool),
    ...storageLabels(facts),
    'cloud.google.com/gke-os-distribution': pool.config.imageType
      .toLowerCase()
      .replace('_containerd', ''),
    'cloud.google.com/gke-container-runtime': 'containerd',
    'cloud.google.com/gke-cpu-scaling-level': String(type.guestCpus),
    'cloud.google.com/gke-memory-gb-scaling-level': String(Math.floor(type.memoryMb / 1000)),
    'cloud.google.com/gke-logging-variant': logging === 'MAX_THROUGHPUT' ? logging : 'DEFAULT',
    'cloud.google.com/gke-max-pods-per-node': String(maxPodsOf(pool)),
    'cloud.google.com/gke-stack-type': features.stackType ?? 'IPV4',
    'cloud.google.com/private-node': String(isPrivate),
  };
}

/** Each lets one of GKE's DaemonSets onto the node, which takes room from other pods. */
function addonLabels({ pool, features }: PoolFacts): Labels {
  const { workloadIdentity, dataplaneV2, calico, nodeLocalDns } = features;
  const usesNodeAccount = pool.config.workloadMetadataConfig?.mode === 'GCE_METADATA';
  return labelsThatAreOn({
    'iam.gke.io/gke-metadata-server-enabled': workloadIdentity && !usesNodeAccount,
    'cloud.google.com/gke-netd-ready': workloadIdentity || dataplaneV2,
    'addon.gke.io/node-local-dns-ds-ready': nodeLocalDns,
    'projectcalico.org/ds-ready': calico,
    'node.kubernetes.io/masq-agent-ds-ready': calico,
  });
}

function storageLabels({ pool, type }: PoolFacts): Labels {
  const { localSsdCount, localNvmeSsdBlockConfig, gcfsConfig } = pool.config;
  return labelsThatAreOn({
    'cloud.google.com/gke-ephemeral-storage-local-ssd': ephemeralSsdsOf(pool, type) > 0,
    'cloud.google.com/gke-local-nvme-ssd': localNvmeSsdBlockConfig,
    'cloud.google.com/gke-local-ssd': localSsdCount,
    'cloud.google.com/gke-image-streaming': gcfsConfig?.enabled,
  });
}

function labelsThatAreOn(settings: Record<string, unknown>): Labels {
  const on = Object.keys(settings).filter((key) => settings[key]);
  return Object.fromEntries(on.map((key) => [key, 'true']));
}

function taintsOf(facts: PoolFacts): Taint[] {
  const own = facts.pool.config.taints.map(({ key, value, effect }) => {
    return { key, ...(value && { value }), effect: EFFECTS[effect] ?? 'NoSchedule' };
  });
  const automatic = facts.kubeEnv?.taints ?? predictedTaints(facts);
  return [...own, ...automatic.filter(({ key }) => !own.some((taint) => taint.key === key))];
}

function predictedTaints({ pool, type }: PoolFacts): Taint[] {
  const isArmTainted =
    type.architecture === 'ARM64' && pool.config.taintConfig?.architectureTaintBehavior !== 'NONE';
  const values = Object.entries({
    [GPU]: gpusOf(pool, type) && 'present',
    [TPU]: tpusOf(type) > 0 && 'present',
    [ARCH]: isArmTainted && 'arm64',
    [SANDBOX]: sandboxOf(pool),
    'node.kubernetes.io/os': osOf(pool) === 'windows' && 'windows',
  });
  return values.flatMap(([key, value]) => (value ? { key, value, effect: 'NoSchedule' } : []));
}

function sandboxOf({ config }: NodePool): string | undefined {
  const type = config.sandboxConfig?.type;
  return type === 'UNSPECIFIED' ? undefined : type?.toLowerCase();
}

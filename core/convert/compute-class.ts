// Converts a GKE ComputeClass. Each of its priorities becomes a NodeGroup.
import { z } from 'zod';
import { count } from '../api/fields.js';
import type { PoolTemplate } from '../api/gke-pool-fields.js';
import { maxBy, sumOf } from '../collections.js';
import { formatDuration, MINUTE, SECOND } from '../time.js';
import { DEFAULT_FAMILY, readMachines, readSystemConfig, readZones } from './compute-class-rule.js';
import { BLANK, defaultMaxNodes, pausedFor, readLabels, readName } from './draft.js';
import { readTaints, settableLabels, windowSeconds } from './draft.js';
import type { Draft, DraftSpec, PeerOptions } from './draft.js';
import type { Fields } from './fields.js';
import { Key, oneOf } from './labels.js';
import { readTemplate } from './pool-template.js';

const CLASS_LABEL = 'cloud.google.com/compute-class';
/** The class of this name serves the pods that select none, so its nodes have no taint. */
const CLUSTER_DEFAULT = 'default';

const percentage = count.max(100);
const whenUnsatisfiable = z.enum(['ScaleUpAnyway', 'DoNotScaleUp']);

export function convertComputeClass(object: Fields, options: PeerOptions): Draft[] {
  const name = readName(object);
  const spec = object.at('spec');
  const config = spec.at('nodePoolConfig');
  const defaults = spec.at('priorityDefaults');
  const template = readSharedTemplate(spec, config);
  const rules = spec.items('priorities');
  const createsPools = spec.read('nodePoolAutoCreation.enabled', z.boolean());
  const labels = { [CLASS_LABEL]: name, ...readLabels(config, 'nodeLabels') };
  const classTaint = { key: CLASS_LABEL, value: name, effect: 'NoSchedule' };
  const taints = [
    ...(name === CLUSTER_DEFAULT ? [] : [classTaint]),
    ...readTaints(config, 'taints'),
  ];
  const description = spec.read('description', z.string());
  const pause = pauseOf(config);

  const groupOf = (machines: Partial<DraftSpec>, rule?: Fields): DraftSpec => {
    const removal = readRemoval(spec, rule);
    // The bounds of pools that exist already are not in the class.
    const isBoundElsewhere = machines.gke?.nodePools !== undefined;
    const ownTaints = rule ? readTaints(rule, 'taints') : [];
    return {
      minNodes: rule?.read('minimumCapacity.targetNodeCount', count) ?? 0,
      maxNodes: isBoundElsewhere
        ? (options.maxNodes ?? BLANK.maxNodes)
        : defaultMaxNodes(object, options),
      notes: description || undefined,
      ...machines,
      ...(!isBoundElsewhere && pause),
      labels: settableLabels(object, { ...labels, ...(rule && readLabels(rule, 'nodeLabels')) }),
      taints: [
        ...taints.filter(({ key }) => !ownTaints.some((own) => own.key === key)),
        ...ownTaints,
      ],
      ...removal,
    };
  };
  const groups = rules.map((rule, index) => ({
    suffix: rules.length > 1 ? `-${index + 1}` : '',
    spec: {
      priority: rule.read('priorityScore', count) ?? rules.length - index,
      ...groupOf(readMachines(rule, defaults, template), rule),
    },
  }));
  if (spec.read('whenUnsatisfiable', whenUnsatisfiable) === 'ScaleUpAnyway' || rules.length === 0) {
    const fallback = { priority: 0, ...groupOf(generalMachines(defaults, template)) };
    groups.push({ suffix: rules.length > 0 ? '-fallback' : '', spec: fallback });
  }
  addMinimum(
    spec,
    groups.map((group) => group.spec),
  );

  object.refuseMisspelt();
  if (!object.has('spec')) object.fail('spec', 'is missing');
  const hasOwnPools = groups.some((group) => !group.spec.gke?.nodePools);
  if (hasOwnPools && !createsPools) {
    object.note(
      'it does not turn on nodePoolAutoCreation, but its groups create their own pools. To use only pools that exist, name them in gke.nodePools.',
    );
  }
  if (!hasOwnPools && Object.keys(template).some((key) => key !== 'management')) {
    object.note('its settings for new pools are left out, since it names only pools that exist.');
  }
  object.note(
    'keep this object, since GKE lets the pods that select it tolerate its taint. Turn off its nodePoolAutoCreation and the autoscaling of its pools, so that GKE does not buy for them too.',
  );
  object.noteUnread();
  return groups.map(({ suffix, spec }) => ({ name: name + suffix, from: object, spec }));
}

function readSharedTemplate(spec: Fields, config: Fields): PoolTemplate {
  const isOff = (field: string): true | undefined =>
    config.read(field, z.boolean()) === false || undefined;
  const ipType = config.read('ipType', z.enum(['public', 'private']));
  const template = {
    ...readTemplate(config, {
      serviceAccount: 'serviceAccount',
      imageType: 'imageType',
      metadata: 'instanceMetadata',
    }),
    ...readTemplate(spec, {
      secureBoot: 'nodePoolAutoCreation.shieldedInstanceConfig.enableSecureBoot',
    }),
    ...(ipType && { privateNodes: ipType === 'private' }),
    management: {
      disableAutoRepair: isOff('autoRepair'),
      disableAutoUpgrade: isOff('autoUpgrade'),
    },
  };
  if (template.imageType) template.imageType = template.imageType.toUpperCase();
  return template;
}

function pauseOf(config: Fields): Partial<DraftSpec> {
  if (config.has('confidentialNodeType'))
    return pausedFor(config, 'confidentialNodeType', 'memory would not be encrypted');
  return config.has('sandbox')
    ? pausedFor(config, 'sandbox', 'the nodes would have no sandbox')
    : {};
}

/** What GKE buys when no priority can be met. */
function generalMachines(defaults: Fields, template: PoolTemplate): Partial<DraftSpec> {
  return {
    gke: { poolTemplate: { ...template, ...readSystemConfig(defaults.at('nodeSystemConfig')) } },
    requirements: [
      oneOf(Key.capacityType, ['on-demand']),
      oneOf(Key.family, [DEFAULT_FAMILY.name]),
      ...readZones(defaults.at('location')),
    ],
  };
}

/** GKE's autoscaler evicts pods that have an emptyDir, and replaces a node only to migrate it. */
function readRemoval(spec: Fields, rule?: Fields): Partial<DraftSpec> {
  const policy = spec.at('autoscalingPolicy');
  const minutes = policy.read('consolidationDelayMinutes', count);
  const general = policy.read('consolidationThreshold', percentage);
  // A node with GPUs is judged by them, against the same two thresholds.
  const hasGpus =
    rule &&
    (rule.has('gpu') ||
      ['machineFamily', 'machineType'].some((field) =>
        /^[ag]\d/.test(rule.peek(field, z.string()) ?? ''),
      ));
  const threshold = hasGpus ? policy.read('gpuConsolidationThreshold', percentage) : general;
  const migrates = spec.read('activeMigration.optimizeRulePriority', z.boolean()) ?? false;
  if (migrates) {
    spec.explain(
      'activeMigration.optimizeRulePriority',
      'is kept as costOptimization, which moves pods to a higher or the same priority, but only where that is cheaper.',
    );
  } else {
    spec.note(
      'it never replaces a node by a cheaper one, so costOptimization is off. Turn it on to save more.',
    );
  }
  const runSeconds = rule?.read('maxRunDurationSeconds', count);
  return {
    scaleDownPolicy: {
      stabilizationWindowSeconds:
        minutes &&
        windowSeconds(spec, policy.nameOf('consolidationDelayMinutes'), minutes * MINUTE),
      cpuThreshold: threshold,
      memoryThreshold: threshold,
    },
    costOptimization: { enabled: migrates },
    disruption: {
      maxNodeAge: runSeconds ? formatDuration(runSeconds * SECOND) : undefined,
      drain: { deleteEmptyDirData: true },
    },
  };
}

/** The minimum of the whole class is kept by its best group that can buy. */
function addMinimum(spec: Fields, groups: DraftSpec[]): void {
  const least = spec.read('minimumCapacity.targetNodeCount', count) ?? 0;
  const missing = least - sumOf(groups, ({ minNodes }) => minNodes);
  const best =
    maxBy(
      groups.filter(({ paused }) => !paused),
      ({ priority = 0 }) => priority,
    ) ?? groups[0];
  if (missing <= 0 || !best) return;
  best.minNodes += missing;
  if (groups.length > 1)
    spec.explain(
      'minimumCapacity',
      'is kept as the minNodes of one group, so it does not fall back to the others.',
    );
}

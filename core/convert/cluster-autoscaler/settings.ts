// What Cluster Autoscaler's flags, and the defaults of those that are not given, mean here.
import type { GlobalSettings } from '../../api/autoscaler-config.js';
import { formatDuration, MINUTE, SECOND } from '../../time.js';
import { windowSeconds, type DraftSpec } from '../draft.js';
import type { Flags } from './flags.js';

/** The settings that each of its groups gets. */
export function groupSettings(flags: Flags): Partial<DraftSpec> {
  const { from } = flags;
  const threshold = flags.percentage('scale-down-utilization-threshold') ?? 50;
  const unneeded = flags.milliseconds('scale-down-unneeded-time') ?? 10 * MINUTE;
  const cooldown = flags.milliseconds('scale-down-delay-after-delete');
  const unready = flags.milliseconds('scale-down-unready-time') ?? 20 * MINUTE;
  const eviction = flags.milliseconds('max-pod-eviction-time');
  const isScalingDown = flags.boolean('scale-down-enabled') ?? true;
  const removesUnready = isScalingDown && (flags.boolean('scale-down-unready-enabled') ?? true);
  const startupKeys = new Set([...flags.all('startup-taint'), ...flags.all('ignore-taint')]);

  const afterAdd = flags.milliseconds('scale-down-delay-after-add');
  if (afterAdd) {
    from.note(
      '--scale-down-delay-after-add is kept as minNodeAge, which holds back only the consolidation of young nodes. A purchase does not pause the removal of other nodes.',
    );
  }
  from.note(
    'it never replaces a node by a cheaper one, so costOptimization is off. Turn it on to save more.',
  );
  if (flags.boolean('skip-nodes-with-system-pods') ?? true) {
    from.note(
      '--skip-nodes-with-system-pods, which is on by default, has no counterpart: pods of kube-system are evicted like any other. Protect them with a PodDisruptionBudget or safe-to-evict=false.',
    );
  }
  return {
    limits: readTotals(flags),
    startupTaints: [...startupKeys].map((key) => ({ key, effect: 'NoSchedule' })),
    scaleDownPolicy: {
      enabled: isScalingDown ? undefined : false,
      stabilizationWindowSeconds: windowSeconds(from, '--scale-down-unneeded-time', unneeded),
      cooldownSeconds:
        cooldown === undefined ? undefined : Math.min(Math.ceil(cooldown / SECOND), 3600),
      cpuThreshold: threshold,
      memoryThreshold: threshold,
    },
    costOptimization: { enabled: false },
    disruption: {
      budgets: [
        {
          nodes: flags.count('max-drain-parallelism') ?? 1,
          reasons: ['Underused', 'Consolidated', 'Drifted', 'Expired'],
        },
      ],
      minNodeAge: afterAdd === undefined ? undefined : formatDuration(afterAdd),
      drain: {
        timeout: eviction ? formatDuration(eviction) : undefined,
        deleteEmptyDirData: flags.boolean('skip-nodes-with-local-storage') === false || undefined,
      },
      repair: removesUnready ? { notReadyAfter: formatDuration(unready) } : { enabled: false },
    },
  };
}

/** The cluster's totals are flags of our worker. Each group gets them too, in case those are forgotten. */
function readTotals(flags: Flags): DraftSpec['limits'] {
  const total = (name: string, ours: string, unit = ''): string | undefined => {
    const range = flags.range(name);
    if (!range) return undefined;
    const ofMinimum = range.min > 0 ? ' Its minimum has no counterpart.' : '';
    flags.from.note(
      `--${name} is kept as a limit of each group. To cap the whole cluster, start the worker with ${ours}=${range.max}${unit}.${ofMinimum}`,
    );
    return `${range.max}${unit}`;
  };
  const gpus = flags.all('gpu-total').map((text) => {
    const most = /^[^:]+:\d+:(\d+)$/.exec(text)?.[1];
    return most ? Number(most) : flags.from.fail([], '--gpu-total must be TYPE:MIN:MAX');
  });
  if (gpus.length > 0) {
    flags.from.note(
      '--gpu-total is kept as a limit of each group, for any type of GPU. Where there are several, the lowest is used.',
    );
  }
  return {
    cpu: total('cores-total', '--max-cpu-total'),
    memory: total('memory-total', '--max-memory-total', 'Gi'),
    'nvidia.com/gpu': gpus.length > 0 ? Math.min(...gpus) : undefined,
  };
}

export function clusterSettings(flags: Flags): GlobalSettings {
  const seconds = (name: string): number | undefined => {
    const ms = flags.milliseconds(name);
    return ms ? Math.ceil(ms / SECOND) : undefined;
  };
  const provisionTime = seconds('max-node-provision-time');
  const bulk = flags.count('max-empty-bulk-delete');
  return {
    maxClusterWorkers: flags.count('max-nodes-total') || undefined,
    maxConcurrentScaleDowns: Math.max(flags.count('max-scale-down-parallelism') ?? bulk ?? 10, 1),
    nodeReadyTimeoutSeconds: provisionTime && Math.max(provisionTime, 60),
    unschedulablePodGracePeriodSeconds: seconds('new-pod-scale-up-delay'),
  };
}

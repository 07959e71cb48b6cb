import { TARGET_TYPES } from '../../adapters/kubernetes/monitor-cache.js';
import { reasonToStandDown } from '../../core/replicas/autoscalers.js';
import type { Tally } from '../../core/replicas/monitor-plan.js';
import type { Progress } from '../../core/replicas/monitor-status.js';
import type { Target } from '../../core/replicas/monitor-target.js';
import type { KubeObject } from '../../core/api/object.js';
import { ifAllowed, type Pass } from './pass.js';

interface Scale extends KubeObject {
  spec: { replicas?: number };
  status: { replicas: number };
}

/** Sets a workload's replicas through its scale subresource, and touches nothing else of it. */
export async function sizeTarget(pass: Pass, target: Target): Promise<Progress> {
  const { kube, cache, events, monitor, desired } = pass;
  const { kind, title } = target;
  const scale = await readScale(pass, target);
  const tally = tallyOf(scale);
  if (!scale) {
    return { tally, obstacle: { reason: 'TargetMissing', message: `${title} does not exist` } };
  }
  const shared = reasonToStandDown(monitor, cache.autoscalers.all());
  if (shared) return { tally, obstacle: { reason: 'TargetShared', message: shared } };

  const { replicas = 0 } = scale.spec;
  if (replicas !== desired) {
    const resized = { ...scale, spec: { replicas: desired } };
    await kube.replace(TARGET_TYPES[kind], resized, { subresource: 'scale' });
    const message = `Scaled ${title} from ${replicas} to ${desired}`;
    events.record(monitor, { reason: 'Scaled', message });
  }
  if (tally.currentReplicas === desired) return { tally };
  const message = `${title} has ${tally.currentReplicas} of ${desired} replicas`;
  return { tally, wait: { reason: 'Scaling', message } };
}

export async function tallyTarget(pass: Pass, target: Target): Promise<Tally> {
  return tallyOf(await ifAllowed(readScale(pass, target)));
}

function readScale({ kube }: Pass, target: Target): Promise<Scale | undefined> {
  return kube.get<Scale>(TARGET_TYPES[target.kind], target, { subresource: 'scale' });
}

function tallyOf(scale: Scale | undefined): Tally {
  return { currentReplicas: scale?.status.replicas ?? 0 };
}

// Empties one closed node of a pool, a look at a time.
import { monotonicNow } from '../../adapters/clock.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import * as workloads from '../../adapters/kubernetes/workloads.js';
import type { Disruption } from '../../core/gke-node-pools/changes.js';
import { drainSettingsOf, mustLeave, nextPoolDrainStep } from '../../core/gke-node-pools/drain.js';
import { isRunning } from '../../core/drain/drained-pods.js';
import { PodBudgets } from '../../core/scale-down/pod-budgets.js';
import {
  DELETION_DELAY_LIMIT,
  deletionDelay,
  isEssential,
  podProtection,
} from '../../core/scale-down/protection.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';
import type { KubeObject } from '../../core/api/object.js';
import { toCluster, type Node, type Pod } from '../../core/scheduling/cluster.js';
import { isMovable } from '../../core/scheduling/pod.js';
import { formatDuration, SECOND } from '../../core/time.js';
import type { PoolDependencies } from './assess.js';
import { readCluster } from './pool-nodes.js';

/** Why a node is not done with. */
export interface Wait {
  /** It begins with "waiting". */
  reason: string;
  /** The pod that has not left. */
  pod?: Pod;
  /** It ends by itself, so the drain's timeout does not apply. */
  isBounded?: boolean;
}

export interface Order {
  resource: GkeNodePool;
  disruption: Disruption;
  force: boolean;
}

export class Evictor {
  readonly evicted: Pod[] = [];
  /** By node: the refusal that asked us to come back later, and when. */
  private readonly deferred = new Map<string, { wait: Wait; until: number }>();
  private readonly emptySince = new Map<string, number>();

  constructor(private readonly dependencies: PoolDependencies) {}

  /** Evicts the pods that are due. Resolves to nothing once the node can go. */
  async advance(node: Node, order: Order): Promise<Wait | undefined> {
    const { kube } = this.dependencies;
    const { resource, disruption, force } = order;
    const deferred = this.deferred.get(node.uid);
    if (deferred && !force && monotonicNow() < deferred.until) return deferred.wait;
    const pods = (await workloads.podsOn(kube, node.name)).filter((pod) =>
      mustLeave(pod, disruption),
    );
    const around = pods.some(isEssential) ? await readCluster(kube) : undefined;
    const settings = drainSettingsOf(resource);
    const evictedPods = this.evicted.map(({ key }) => key);
    const round = { now: Date.now(), force, settings, around, evictedPods };
    const step = nextPoolDrainStep(node, pods, round);
    if (step.kind === 'done') {
      return disruption.kind === 'taint' ? undefined : this.awaitRelease(node, resource);
    }
    const movable = pods.filter(isMovable);
    const pod = movable.find((one) => podProtection(one, Date.now(), settings)) ?? movable[0];
    if (step.kind === 'abort') return { reason: `waiting for a blocker: ${step.reason}`, pod };
    const waiting = { reason: `waiting for ${step.waitingFor}`, pod, isBounded: step.stopping };
    const before = this.evicted.length;
    let refused: Wait | undefined;
    for (const due of step.evict) refused = (await this.evict(due, node, order)) ?? refused;
    const isBounded = step.stopping || this.evicted.length > before;
    return { ...(refused ?? waiting), isBounded };
  }

  /** The pods that no eviction keeps off these nodes all stop together, which their budgets must allow. */
  async whyNotAllAtOnce(nodes: Node[], disruption: Disruption): Promise<Wait | undefined> {
    const { kube } = this.dependencies;
    const left: Pod[] = [];
    for (const { name, ready } of nodes)
      if (ready) left.push(...(await workloads.podsOn(kube, name)));
    const stopped = left.filter(
      (pod) => isRunning(pod) && !pod.mirror && mustLeave(pod, disruption),
    );
    const { disruptionBudgets } = toCluster(
      await kube.list<KubeObject>(Resource.disruptionBudgets),
    );
    const loss = new PodBudgets(disruptionBudgets).lossOf(stopped);
    const pod = stopped.find(({ key }) => key === loss?.pod);
    return loss && { reason: `waiting for a blocker: ${loss.reason}`, pod };
  }

  private async evict(pod: Pod, node: Node, { resource, force }: Order): Promise<Wait | undefined> {
    const { kube, events } = this.dependencies;
    const refusal = await workloads.evict(kube, pod);
    if (refusal && !force) {
      const wait = { reason: `waiting to evict pod ${pod.key}: ${refusal.message}`, pod };
      const until = monotonicNow() + (refusal.retryAfterSeconds ?? 0) * SECOND;
      if (until > (this.deferred.get(node.uid)?.until ?? 0))
        this.deferred.set(node.uid, { wait, until });
      return wait;
    }
    this.evicted.push(pod);
    if (!refusal) return undefined;
    await workloads.deletePod(kube, pod);
    const message = `Deleted pod ${pod.key}, as the drain's time is up and force is set`;
    events.record(resource, { reason: 'PodForceDeleted', message, warning: true });
    return undefined;
  }

  /** An empty node's volumes must detach, and another controller may have asked for time. */
  private async awaitRelease(node: Node, resource: GkeNodePool): Promise<Wait | undefined> {
    const { kube, events, timings } = this.dependencies;
    const since = this.emptySince.get(node.uid) ?? monotonicNow();
    this.emptySince.set(node.uid, since);
    const waited = monotonicNow() - since;
    const delay = deletionDelay(node);
    if (delay && waited < DELETION_DELAY_LIMIT) {
      return { reason: `waiting for ${delay} to be taken off node ${node.name}`, isBounded: true };
    }
    // A dead kubelet unmounts nothing; its volumes come free when the VM goes.
    const volumes = node.ready && (await workloads.attachedVolumes(kube, node.name)).join(', ');
    if (!volumes) return undefined;
    if (waited < timings.detachTimeout) {
      return { reason: `waiting for volumes to detach: ${volumes}`, isBounded: true };
    }
    const message = `Still attached after ${formatDuration(timings.detachTimeout)}: ${volumes}`;
    events.record(resource, { reason: 'VolumesNotDetached', message, warning: true });
    return undefined;
  }
}

// Empties a pool before it is deleted, since GKE's deletion heeds no PodDisruptionBudget.
import { sleep } from '@temporalio/activity';
import * as workloads from '../../adapters/kubernetes/workloads.js';
import { drainManner } from '../../core/lifecycle/retirement.js';
import { DrainProgress } from '../../core/node-pools/drain-progress.js';
import { nextPoolDrainStep } from '../../core/node-pools/drain.js';
import { withTrouble } from '../../core/node-pools/status.js';
import { isEssential } from '../../core/planning/removals/protection.js';
import { drainSettings } from '../../core/planning/removals/settings.js';
import type { GkeNodePool } from '../../core/resources/gke-node-pool.js';
import { refOf, type ObjectRef } from '../../core/resources/names.js';
import type { Node } from '../../core/scheduling/node.js';
import { SECOND } from '../../core/time.js';
import { assess, recordFailure, type PoolDependencies } from './assess.js';
import { areOurLastHome, closeNodes, nodesOf, readCluster } from './pool-nodes.js';

/** Most pods stop at once; a long wait need not keep Google busy. */
const POLL = { least: SECOND / 4, longest: 5 * SECOND };
const NODES_AT_ONCE = 10;
const ELSEWHERE =
  "The pool's nodes are not in the cluster that this worker runs against, so it cannot drain them. Drain them yourself, then set spec.drain.force.";
const LAST_HOME =
  'This worker runs on the pool, and no other node could take it, so nobody would be left to finish the job. Add another pool first.';

interface Round {
  resource: GkeNodePool;
  force: boolean;
}

/** Resolves to true once every node is closed and empty, and to false if the drain is off. */
export async function drainPool(
  dependencies: PoolDependencies,
  ref: ObjectRef,
  step: string,
): Promise<boolean> {
  // A new attempt starts the clock again: the time for which we were down is not the pods' fault.
  let progress: DrainProgress | undefined;
  for (;;) {
    const assessment = await assess(dependencies, ref);
    if (assessment?.trouble?.kind === 'Transient') throw assessment.trouble;
    if (!assessment?.own || assessment.next.act !== 'drain') return false;
    const { resource, own, next } = assessment;
    if (next.step !== step || !resource.status?.draining) return false;
    const giveUp = async (message: string): Promise<false> => {
      await recordFailure(dependencies, resource, { reason: 'DrainBlocked', message });
      return false;
    };

    const settings = drainSettings({ disruption: { drain: resource.spec.drain } });
    const { nodes, isElsewhere } = await nodesOf(dependencies, own);
    if (isElsewhere) return settings.force || giveUp(ELSEWHERE);
    if (!progress && (await areOurLastHome(dependencies, nodes))) return giveUp(LAST_HOME);
    const closed = await closeNodes(dependencies, resource, nodes);
    if (closed.length > 0) await sleep(dependencies.timings.drainSettle);
    progress ??= new DrainProgress(nodes, Date.now());
    progress.noteClosed(closed);
    if (closed.length > 0) continue;
    const occupied = progress.occupied(nodes);
    if (occupied.length === 0) return true;

    const manner = drainManner(settings, progress.stalledFor(Date.now()));
    const round = { resource, force: manner === 'force' };
    const batch = occupied.slice(0, NODES_AT_ONCE);
    const waits = await Promise.all(batch.map((node) => evictFrom(dependencies, node, round)));
    const done = batch.filter((_, index) => !waits[index]);
    progress.noteEmptied(done, Date.now());
    if (done.length > 0) continue;
    if (manner === 'giveUp') return giveUp(`The drain ran out of time ${waits[0]}.`);
    const left = `${occupied.length} of ${nodes.length} nodes are left`;
    await noteProgress(dependencies, resource, `${left}, ${waits[0]}.`);
    await sleep(Math.min(POLL.least + progress.stalledFor(Date.now()) / 10, POLL.longest));
  }
}

/** Evicts the pods that are due. Resolves to what the node waits for, or nothing if it is empty. */
async function evictFrom(
  { kube, events }: PoolDependencies,
  node: Node,
  { resource, force }: Round,
): Promise<string | undefined> {
  const pods = await workloads.podsOn(kube, node.name);
  const around = pods.some(isEssential) ? await readCluster(kube) : undefined;
  const step = nextPoolDrainStep(node, pods, { now: Date.now(), force, around });
  if (step.kind === 'done') return undefined;
  if (step.kind === 'abort') return `waiting for a blocker: ${step.reason}`;
  let waiting = `waiting for ${step.waitingFor}`;
  for (const pod of step.evict) {
    const refusal = await workloads.evict(kube, pod);
    if (refusal && !force) waiting = `waiting to evict pod ${pod.key}: ${refusal.message}`;
    if (!refusal || !force) continue;
    await workloads.deletePod(kube, pod);
    const message = `Deleted pod ${pod.key}, as the drain's time is up and force is set`;
    events.record(resource, { reason: 'PodForceDeleted', message, warning: true });
  }
  return waiting.replace(/\.$/, '');
}

async function noteProgress(
  { pools }: PoolDependencies,
  resource: GkeNodePool,
  message: string,
): Promise<void> {
  await pools.editStatus(refOf(resource), ({ status }) =>
    withTrouble({ ...resource, status }, { reason: 'Draining', message }, Date.now()),
  );
}

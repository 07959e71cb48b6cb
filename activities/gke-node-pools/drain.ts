// Empties the nodes that a change would take pods off, since GKE's own requests heed no budget.
import { sleep } from '@temporalio/activity';
import { monotonicNow } from '../../adapters/clock.js';
import { GoogleError } from '../../providers/gke/core/failures.js';
import { drainMode } from '../../core/lifecycle/retirement.js';
import type { Disruption } from '../../core/gke-node-pools/changes.js';
import { nodesIn } from '../../core/gke-node-pools/drain-plan.js';
import { DrainProgress } from '../../core/gke-node-pools/drain-progress.js';
import { drainSettingsOf, isCordonedBy } from '../../core/gke-node-pools/drain.js';
import { withTrouble } from '../../core/gke-node-pools/status.js';
import type { Step } from '../../core/gke-node-pools/steps.js';
import type { Member } from '../../core/gke-node-pools/survey.js';
import { toUndoneDrain, withUndoneDrains } from '../../core/gke-node-pools/undone.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';
import { refOf, type ObjectRef } from '../../core/api/names.js';
import { SECOND } from '../../core/time.js';
import { assess, recordFailure, type Assessment, type PoolDependencies } from './assess.js';
import { Evictor, type Wait } from './evict.js';
import { cordonNodes, readCluster } from './pool-nodes.js';
import { rehearse } from './rehearse.js';
import { deleteInstances, sendStep } from './requests.js';

/** Most pods stop at once; a long wait need not keep Google busy. */
const POLL = { least: SECOND / 4, longest: 5 * SECOND };
const NODES_AT_ONCE = 10;

/** An assessment that calls for a drain. */
export type DrainTask = Assessment & { step: Step; disruption: Disruption; members: Member[] };

/** Drains for the step and then sends it, for as long as it is the one that is due. */
export async function drainAndSend(
  dependencies: PoolDependencies,
  ref: ObjectRef,
  step: string,
): Promise<void> {
  // A new attempt starts the clock again: the time for which we were down is not the pods' fault.
  let drain: PoolDrain | undefined;
  for (;;) {
    const task = await dueDrain(dependencies, ref, step);
    if (!task) return;
    const { resource, members, pause } = task;
    const hasBegun =
      drain !== undefined || nodesIn(members).some((node) => isCordonedBy(node, resource));
    if (!hasBegun && !(await rehearse(dependencies, task))) return;
    if (pause) return sendStep(dependencies, task, pause);
    drain ??= new PoolDrain(dependencies, task);
    if (await drain.advance(task)) return;
  }
}

async function dueDrain(
  dependencies: PoolDependencies,
  ref: ObjectRef,
  id: string,
): Promise<DrainTask | undefined> {
  const assessment = await assess(dependencies, ref);
  if (assessment?.trouble?.kind === 'Transient') throw assessment.trouble;
  if (assessment?.next.act !== 'drain') return undefined;
  const { resource, step, members } = assessment;
  const recorded = resource.status?.drain;
  if (step?.id !== id || recorded?.step !== id || !step.disruption || !members) return undefined;
  // Only a node that is on record may be closed, so that it is opened again whatever happens.
  const isOnRecord = members.every(({ name }) => recorded.instances?.includes(name) ?? true);
  return isOnRecord ? { ...assessment, step, members, disruption: step.disruption } : undefined;
}

class PoolDrain {
  private readonly progress: DrainProgress;
  private readonly evictor: Evictor;
  /** Why the drain ran out of time, once it has. */
  private stalls?: Wait[];
  private isLastPass = false;

  constructor(
    private readonly dependencies: PoolDependencies,
    { members }: DrainTask,
  ) {
    this.progress = new DrainProgress(nodesIn(members), monotonicNow());
    this.evictor = new Evictor(dependencies);
  }

  /** One round, on a fresh assessment. Resolves to true when the drain is over, either way. */
  async advance(task: DrainTask): Promise<boolean> {
    const { dependencies, progress } = this;
    const { resource, disruption } = task;
    const nodes = nodesIn(task.members);
    const stayInService = disruption.kind === 'taint';
    const closed = await cordonNodes(dependencies, resource, { nodes, stayInService });
    progress.noteClosed(closed);
    if (closed.length > 0) {
      await sleep(dependencies.timings.drainSettle);
      progress.noteWork(closed, monotonicNow());
      return false;
    }
    const occupied = progress.occupied(nodes);
    if (occupied.length === 0) {
      if (this.isLastPass) return this.finish(task);
      // A pod that names its node may have come to one that was emptied early.
      this.isLastPass = true;
      progress.noteClosed(nodes);
      return false;
    }
    if (this.stalls) return this.giveUp(task, this.stalls);

    const manner = drainMode(drainSettingsOf(resource), progress.stalledFor(monotonicNow()));
    const order = { resource, disruption, force: manner === 'force' };
    const batch = occupied.slice(0, NODES_AT_ONCE);
    const waits = await Promise.all(batch.map((node) => this.evictor.advance(node, order)));
    const done = batch.filter((_, index) => !waits[index]);
    progress.noteEmptied(done, monotonicNow());
    if (done.length > 0) return false;
    const busy = batch.filter((_, index) => waits[index]?.isBounded);
    const isMoving = !order.force && progress.noteWork(busy, monotonicNow());
    if (manner === 'giveUp' && !isMoving) {
      this.stalls = waits.flatMap((wait) => wait ?? []);
      return false;
    }
    const left = `${occupied.length} of ${nodes.length} nodes are left`;
    return this.waitOn(resource, `${left}, ${sentence(waits[0])}`);
  }

  private async finish(task: DrainTask): Promise<boolean> {
    const { dependencies } = this;
    const { resource, step, disruption, members } = task;
    const { force, timeoutMs } = drainSettingsOf(resource);
    const stalledFor = this.progress.stalledFor(monotonicNow());
    const loss = force
      ? undefined
      : await this.evictor.whyNotAllAtOnce(nodesIn(members), disruption);
    if (loss && stalledFor >= timeoutMs) return this.giveUp(task, [loss]);
    if (loss) return this.waitOn(resource, `The last step is ${sentence(loss)}`);
    if (disruption.kind === 'shrink') {
      await sendStep(dependencies, task, step, members);
      return true;
    }
    // An instance that is still starting could register and be given pods, which the request would kill.
    const starting = members.filter(({ node, isFailing }) => !node && !isFailing);
    // One that stays in the pool is waited for, and closed like the rest, unless it never registers.
    if (disruption.kind === 'taint' && starting[0] && !force && stalledFor < timeoutMs) {
      return this.waitOn(resource, `Waiting for instance ${starting[0].name} to register.`);
    }
    if (disruption.kind === 'taint' || starting.length === 0 || nodesIn(members).length === 0) {
      await sendStep(dependencies, task, step);
      return true;
    }
    try {
      await deleteInstances(dependencies.google, starting);
      return false;
    } catch (error) {
      if (!(error instanceof GoogleError)) throw error;
      const { reason, message } = error;
      await recordFailure(dependencies, resource, {
        reason,
        message,
        step: step.id,
        afterDrain: true,
      });
      return true;
    }
  }

  private async giveUp(task: DrainTask, stalls: Wait[]): Promise<true> {
    const { dependencies, progress } = this;
    const { resource, step, disruption, members } = task;
    const emptied = members.filter(({ node }) => !node || progress.occupied([node]).length === 0);
    // Their pods have moved, which must not be for nothing.
    const mayGo = async (): Promise<boolean> =>
      !(await this.evictor.whyNotAllAtOnce(nodesIn(emptied), disruption));
    if (disruption.kind === 'shrink' && emptied.length > 0 && (await mayGo())) {
      await sendStep(dependencies, task, step, emptied);
    }
    const facts = {
      resource,
      cluster: await readCluster(dependencies.kube),
      evicted: this.evictor.evicted,
    };
    const undone = stalls.flatMap((wait) => {
      const reason = sentence(wait).slice(0, -1);
      return (wait.pod && toUndoneDrain({ pod: wait.pod, reason }, facts)) ?? [];
    });
    const message = `The drain ran out of time ${sentence(stalls[0])}`;
    const failure = { reason: 'DrainBlocked', message, step: step.id };
    await recordFailure(dependencies, resource, failure, {
      undoneDrains: withUndoneDrains(resource, undone),
    });
    return true;
  }

  /** Says what the drain waits for, and pauses before the next round. */
  private async waitOn(resource: GkeNodePool, message: string): Promise<false> {
    await this.dependencies.pools.editStatus(refOf(resource), ({ status }) =>
      withTrouble({ ...resource, status }, { reason: 'Draining', message }, Date.now()),
    );
    const stalledFor = this.progress.stalledFor(monotonicNow());
    await sleep(Math.min(POLL.least + stalledFor / 10, POLL.longest));
    return false;
  }
}

function sentence(wait?: Wait): string {
  return `${wait?.reason.replace(/\.$/, '')}.`;
}

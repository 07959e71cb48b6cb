// Reads the cluster, asks core/decisions/, and returns what each group must do.
import { randomUUID } from 'node:crypto';
import type { Memory } from '../../../core/decisions/memory.js';
import { recheckRemovals } from '../../../core/decisions/recheck-removals.js';
import type { ScaleRequest } from '../../../core/decisions/scale-requests.js';
import { RETRY_PERIOD } from '../../../core/decisions/scale-up.js';
import { toScaleRequests } from '../../../core/decisions/split.js';
import { awaitsProvider } from '../../../core/groups/resolve.js';
import { isPromise } from '../../../core/provisioning-requests/status.js';
import { isHeld } from '../../../core/scheduling/node.js';
import type { Dependencies } from '../dependencies.js';
import { validFromNow } from '../validity.js';
import { readWorld, type CaughtUp, type ResolvedWorld } from '../world.js';
import { createWantedGroups } from './dynamic-groups.js';
import { PodNotifier } from './pod-notifier.js';
import { RequestWriter } from './request-writer.js';
import { statusWritesOf, warnGroups } from './status-effects.js';
import { StatusWriter } from './status-writer.js';
import { SteeringWriter } from './steering-writer.js';

interface Decided {
  requests: ScaleRequest[];
  summary: string;
  /** When to decide again, though nothing changes. */
  recheckAt: number;
}

interface DecideActivities {
  /** @param epoch Changes whenever a group may have written something that the memory no longer holds. */
  decideScaleUp: (
    memory: Memory,
    epoch: string,
  ) => Promise<Decided & { hasHeldNodes: boolean; bookedNodes?: string[] }>;
  decideScaleDown: (memory: Memory) => Promise<Decided & { pause: number }>;
  recheckRemovals: (
    requests: ScaleRequest[],
    memory: Memory,
    epoch: string,
  ) => Promise<ScaleRequest[]>;
}

export function createDecideActivities(
  dependencies: Dependencies,
  steering = dependencies,
): DecideActivities {
  const { planner, clock, timings, startedAt, stopSwitch, log } = dependencies;
  const notifier = new PodNotifier(dependencies);
  const scaleUpWriter = new StatusWriter(dependencies);
  const scaleDownWriter = new StatusWriter(dependencies);
  const requestWriter = new RequestWriter(dependencies);
  const steeringWriter = new SteeringWriter(steering);
  const caughtUp: CaughtUp = {};
  let listedAtEpoch: string | undefined;

  /** Only the `autoscaler` workflow grants, so a cache that has shown its last grant shows them all. */
  async function worldAt(epoch: string): Promise<ResolvedWorld> {
    caughtUp.hasEveryGrant = epoch === listedAtEpoch;
    const world = await readWorld(dependencies, caughtUp);
    listedAtEpoch = epoch;
    return world;
  }

  function nextDecision(recheckAt: number, { now }: ResolvedWorld, mustRetry: boolean): number {
    const period = Math.min(timings.syncPeriod, mustRetry ? RETRY_PERIOD : Infinity);
    return Math.min(recheckAt, now + period);
  }

  return {
    async decideScaleUp(memory, epoch) {
      const validity = validFromNow(clock.now());
      const mayPromise = !requestWriter.isPromising;
      const world = await worldAt(epoch);
      const planId = newPlanId();
      const input = { ...world, memory, planId };
      const { effects, plan, summary, recheckAt } = await planner.ask('decideScaleUp', input);
      notifier.explain(plan, world);
      const outcomes = (plan.requests ?? []).filter((each) => mayPromise || !isPromise(each));
      const written = await Promise.all([
        scaleUpWriter.writeAll(statusWritesOf(dependencies, effects)),
        requestWriter.writeAll(outcomes, validity),
      ]);
      await createWantedGroups(dependencies, plan, world);
      const { groups, provisioning } = world.fleet;
      const isPutOff =
        !mayPromise || (provisioning?.pause !== undefined && !stopSwitch.lastSeenSet);
      const mustRetry = written.includes(false) || isPutOff || groups.some(awaitsProvider);
      return {
        requests: toScaleRequests(effects, world, { planId, validity }),
        hasHeldNodes: world.cluster.nodes.some(isHeld),
        bookedNodes: plan.bookedNodes,
        summary,
        recheckAt: nextDecision(recheckAt, world, mustRetry),
      };
    },

    async decideScaleDown(memory) {
      const validity = validFromNow(clock.now());
      // A mark that lands after the world is read starts no decision, so one must follow this one.
      const mayMissMarks = steeringWriter.isBusy;
      const world = await readWorld(dependencies);
      const planId = newPlanId();
      const { allowsAny: maySteerPods, namespaces: unsteeredNamespaces } = steeringWriter.refusals;
      const input = { ...world, memory, planId, startedAt, maySteerPods, unsteeredNamespaces };
      const { effects, plan, summary, recheckAt, pause } = await planner.ask(
        'decideScaleDown',
        input,
      );
      for (const { shape, message } of plan.faults) if (shape) log.warn({ shape }, message);
      warnGroups(dependencies, effects);
      const requests = toScaleRequests(effects, world, { planId, validity });
      const [isWritten, steerAt] = await Promise.all([
        scaleDownWriter.writeAll(statusWritesOf(dependencies, effects)),
        steeringWriter.writeAll(effects, requests.length > 0),
      ]);
      return {
        requests,
        summary,
        recheckAt: nextDecision(Math.min(recheckAt, steerAt), world, !isWritten || mayMissMarks),
        pause,
      };
    },

    async recheckRemovals(requests, memory, epoch) {
      return recheckRemovals(requests, await worldAt(epoch), memory);
    },
  };
}

function newPlanId(): string {
  return randomUUID().slice(0, 13);
}

// Terminating: every reason for removing a node comes through here.
import { sleep } from '@temporalio/activity';
import pLimit from 'p-limit';
import * as workloads from '../../adapters/kubernetes/workloads.js';
import { groupKeyOf, isUnproven, phaseOf, toMachine } from '../../core/fleet/machine.js';
import { STOPPED } from '../../core/groups/resolve.js';
import { close, reopen } from '../../core/lifecycle/node-marks.js';
import { deletionOf } from '../../core/lifecycle/retirement.js';
import { enter, note, reprieve } from '../../core/lifecycle/transitions.js';
import type { MachineView } from '../../core/lifecycle/view.js';
import type { DrainStep } from '../../core/planning/removals/drain-step.js';
import { drainSettings } from '../../core/planning/removals/settings.js';
import { findCondition } from '../../core/resources/conditions.js';
import type { ObjectRef } from '../../core/resources/names.js';
import type { VpsieNode } from '../../core/resources/vpsie-node.js';
import { isMovable, type Pod } from '../../core/scheduling/pod.js';
import { MINUTE, SECOND } from '../../core/time.js';
import { metricLabels, type Dependencies } from '../dependencies.js';
import { cachedWorld, groupOf } from '../world.js';
import { advance, isKept, view } from './journal.js';
import { editNode, readNode } from './own-node.js';

/** In milliseconds. */
export interface DrainTerms {
  settle: number;
  timeout: number;
  force: boolean;
  forceTimeout: number;
  detachTimeout: number;
}

export interface DrainActivities {
  /** Undefined when there is nothing to drain. */
  closeNode: (ref: ObjectRef) => Promise<DrainTerms | undefined>;
  /** Runs until the node is empty or the drain must be given up. Its caller sets the deadline. */
  evictPods: (ref: ObjectRef, force: boolean) => Promise<{ blocker?: string }>;
  awaitVolumes: (ref: ObjectRef) => Promise<void>;
  finishDrain: (ref: ObjectRef) => Promise<MachineView | undefined>;
  undoDrain: (ref: ObjectRef, blocker: string) => Promise<MachineView | undefined>;
}

const POLL = SECOND;
const FORCE_TIMEOUT = 5 * MINUTE;

export function createDrainActivities(dependencies: Dependencies): DrainActivities {
  const { records, kube, cache, planner, stopSwitch, timings, metrics } = dependencies;

  async function draining(ref: ObjectRef): Promise<VpsieNode | undefined> {
    const record = await records.read(ref);
    return record && ['Terminating', 'Failed'].includes(phaseOf(record)) ? record : undefined;
  }

  /** The node and its pods come straight from the API server: a watch may be a moment behind. */
  async function nextStep(record: VpsieNode): Promise<DrainStep> {
    const machine = toMachine(record);
    machine.retirement ??= deletionOf(record, Date.now());
    const halted = (await stopSwitch.isSet())
      ? STOPPED
      : (await groupOf(dependencies, record))?.halted;
    if (halted && (halted === STOPPED || machine.retirement.code !== 'Deleted')) {
      return { kind: 'abort', code: 'Halted', reason: `the group ${halted.reason}` };
    }
    if (await isKept(dependencies, record)) {
      return { kind: 'abort', code: 'Halted', reason: 'the machine is to be retained' };
    }
    const node = await readNode(dependencies, record);
    const pods = node ? await workloads.podsOn(kube, node.name) : [];
    const { cluster, fleet, now } = await cachedWorld(dependencies);
    // An empty node needs no simulation, so the other pods need not be copied to the planner.
    const others = pods.some(isMovable) ? cluster.pods : [];
    cluster.pods = [...others.filter(({ nodeName }) => nodeName !== machine.nodeName), ...pods];
    cluster.nodes = cluster.nodes.filter(({ name }) => name !== node?.name).concat(node ?? []);
    return planner.ask('nextDrainStep', { cluster, fleet, machine, now });
  }

  async function leftOn({ status }: VpsieNode): Promise<Pod[]> {
    return (await workloads.podsOn(kube, status?.nodeName ?? '')).filter(isMovable);
  }

  async function evictTier(record: VpsieNode, step: Proceed, force: boolean): Promise<number> {
    const stamp = record.status?.terminatingAt ?? record.metadata.creationTimestamp;
    const victims = uniquePods([...step.evict, ...(force ? await leftOn(record) : [])]);
    for (const pod of force ? [] : step.surge) {
      if (!(await workloads.restartDeployment(kube, pod, stamp))) victims.push(pod);
    }
    const refusals = await pLimit(8).map(victims, async (pod) => {
      const refusal = await workloads.evict(kube, pod);
      if (!refusal || !force) return refusal;
      await workloads.deletePod(kube, pod);
      return undefined;
    });
    const evicted = victims.filter((_, index) => !refusals[index]).map(({ key }) => key);
    const stuck = refusals.findIndex(Boolean);
    const refusal = refusals[stuck];
    const message = refusal
      ? `${victims[stuck]?.key}: ${refusal.message}`
      : `waiting for ${step.waitingFor}`;
    await advance(dependencies, record, ['Terminating'], (current, now) => ({
      ...note(current, [{ type: 'Drained', holds: false, reason: 'Draining', message }], now),
      evictedPods: [...new Set([...(current.status?.evictedPods ?? []), ...evicted])],
    }));
    return Math.max(POLL, (refusal?.retryAfterSeconds ?? 0) * SECOND);
  }

  async function undoDrain(ref: ObjectRef, cause: string): Promise<MachineView | undefined> {
    const edited = await advance(dependencies, ref, ['Terminating'], (record, now) => {
      const waiting = findCondition(record.status?.conditions, 'Drained');
      const detail = waiting?.reason === 'Draining' ? ` (${waiting.message})` : '';
      return reprieve(record, `The drain was undone: ${cause}${detail}`, now);
    });
    if (edited?.changed) {
      const labels = metricLabels(groupKeyOf(edited.after));
      const byBudget = /disruption ?budget/i.test(edited.after.status?.lastError ?? '');
      metrics.scaleDownBlockedTotal.inc({ ...labels, reason: byBudget ? 'pdb' : 'safety_check' });
      await editNode(dependencies, edited.after, reopen);
    }
    return view(dependencies, edited?.after);
  }

  return {
    undoDrain,

    async closeNode(ref) {
      const record = await draining(ref);
      if (!record || isUnproven(record)) return undefined;
      // A machine that never joined runs nothing.
      const failed = phaseOf(record) === 'Failed';
      if (failed && !(await readNode(dependencies, record))?.ready) return undefined;
      if (!(await editNode(dependencies, record, (node) => close(node, Date.now()))))
        return undefined;
      const { timeoutMs, force } = drainSettings(cache.groups.get(groupKeyOf(record))?.spec ?? {});
      return {
        settle: Math.max(timings.drainSettle, 1),
        timeout: Math.max(timeoutMs, SECOND),
        force,
        forceTimeout: FORCE_TIMEOUT,
        detachTimeout: Math.max(timings.detachTimeout, SECOND),
      };
    },

    async evictPods(ref, force) {
      for (let record = await draining(ref); record; record = await draining(ref)) {
        const step = await nextStep(record);
        if (step.kind === 'done') break;
        if (step.kind === 'abort') return { blocker: step.reason };
        await sleep(await evictTier(record, step, force));
      }
      return {};
    },

    async awaitVolumes(ref) {
      const nodeName = (await draining(ref))?.status?.nodeName;
      while (nodeName && (await workloads.hasAttachedVolumes(kube, nodeName))) await sleep(POLL);
    },

    async finishDrain(ref) {
      const record = await records.read(ref);
      if (!record || phaseOf(record) !== 'Terminating') return view(dependencies, record);
      const step = await nextStep(record);
      if (step.kind === 'abort') return undoDrain(ref, step.reason);
      if (step.kind === 'proceed') return view(dependencies, record);
      const edited = await advance(dependencies, record, ['Terminating'], (current, now) =>
        enter(current, 'Deleting', now),
      );
      return view(dependencies, edited?.after);
    },
  };
}

type Proceed = Extract<DrainStep, { kind: 'proceed' }>;

function uniquePods(pods: Pod[]): Pod[] {
  return [...new Map(pods.map((pod) => [pod.uid, pod])).values()];
}

// The reasons to keep a node that can be checked without simulating its removal.
import { sortBy, uniqBy } from '../collections.js';
import { podBlocker } from '../drain/can-finish.js';
import { whyNotAgain, type DrainSubject } from '../drain/drain-failure.js';
import { isEvicted, stopsWithMachine } from '../drain/drained-pods.js';
import type { Group } from '../fleet/group.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { isHeld } from '../scheduling/node.js';
import type { Pod } from '../scheduling/pod.js';
import { MINUTE } from '../time.js';
import { BRAKE_REASON, isBrakeOn } from './brake.js';
import type { Candidate } from './candidates.js';
import type { PodBudgets } from './pod-budgets.js';
import { deviceBlocker, isLeftToFinish, nodeMark, nodeMarks } from './protection.js';
import { nodeRestriction, podProtections } from './protection.js';
import { drainSettings } from './settings.js';
import type { Blocker } from './verdicts.js';
import { lastScaleDown } from './waits.js';

/** How long evicted pods may take to be Ready again before their PDB counts as a blocker. */
const POD_RECOVERY = 5 * MINUTE;
const CORDONED: Blocker = { code: 'ProtectedNode', reason: 'someone has cordoned it' };

/** A halted group removes nothing, unless it is `Broken`, which only stops it buying. */
export function haltedRemovals({ key, halted }: Group): Blocker | undefined {
  if (!halted || halted.code === 'Broken') return undefined;
  return { code: 'Halted', reason: `${key} ${halted.reason}` };
}

/** What stops every drain that we start in the group. */
export function whyRemovalsStop({ world, group }: DrainSubject): Blocker | undefined {
  if (isBrakeOn(world)) return { code: 'Brake', reason: BRAKE_REASON };
  return group && haltedRemovals(group);
}

export class Blockers {
  private readonly now: number;
  /** The keys of the machines that were bought to replace leaving ones. */
  private readonly replacements: Set<string>;
  /** The names of the Nodes that no machine of ours has registered. */
  private readonly unclaimed: Set<string>;

  constructor(
    private readonly forecast: ClusterForecast,
    private readonly podBudgets: PodBudgets,
  ) {
    const { cluster, fleet, now } = forecast.world;
    const leaving = fleet.machines.filter(({ state }) => state === 'leaving');
    this.now = now;
    this.replacements = new Set(
      leaving.flatMap(({ retirement }) => retirement?.replacements ?? []),
    );
    const claimed = new Set(fleet.machines.map(({ nodeUid }) => nodeUid));
    this.unclaimed = new Set(
      cluster.nodes.filter(({ uid }) => !claimed.has(uid)).map(({ name }) => name),
    );
  }

  /** What rules out every removal, even a repair or a resize. */
  absolute(candidate: Candidate): Blocker | undefined {
    const { group, node } = candidate;
    return (
      haltedRemovals(group) ??
      this.ofOwnership(candidate) ??
      (node && nodeMark(node)) ??
      this.ofLastDrain(candidate)
    );
  }

  /**
   * Every blocker, for people. No decision calls this, since it does not stop at the first.
   *
   * @param isShrink The group is above its size, which overrides what only bars voluntary removals.
   */
  all(candidate: Candidate, { isShrink }: { isShrink: boolean }): Blocker[] {
    const { group, node } = candidate;
    const absolute = [
      haltedRemovals(group),
      this.ofOwnership(candidate),
      ...(node ? nodeMarks(node) : []),
      this.ofLastDrain(candidate),
    ];
    const voluntary = node?.ready &&
      !isShrink && [
        node.unschedulable ? CORDONED : undefined,
        nodeRestriction(node, this.now),
        this.expected(candidate),
      ];
    const isForced = isShrink && drainSettings(group.spec).force;
    const ofPods = node?.ready && !isForced ? this.ofEveryPod(candidate) : [];
    const found = [...absolute, ...(voluntary || []), this.ofProvider(candidate), ...ofPods];
    return uniqBy(
      found.filter((blocker) => blocker !== undefined),
      ({ reason }) => reason,
    );
  }

  private ofEveryPod(candidate: Candidate): (Blocker | undefined)[] {
    const { group, node, running, pods } = candidate;
    const settings = drainSettings(group.spec);
    const leaving = sortBy(
      running.filter((pod) => !isLeftToFinish(pod, settings)),
      ['key'],
    );
    const budgets = this.podBudgets;
    return [
      ...leaving.flatMap((pod) => podProtections(pod, this.now, settings)),
      ...leaving.filter(isEvicted).map((pod) => budgets.refusal(pod)),
      budgets.lossOf(leaving.filter(stopsWithMachine)),
      this.ofPods(candidate),
      ...pods.map((pod) => deviceBlocker(this.forecast.simulation, pod, node)),
    ];
  }

  private ofOwnership({ machine, node }: Candidate): Blocker | undefined {
    if (machine.unproven) {
      return { code: 'Unproven', reason: "it may be someone else's, and no one has confirmed it" };
    }
    const name = machine.nodeName ?? '';
    // If the provider no longer lists our machine, the Node of that name is certainly another one.
    if (!node && this.unclaimed.has(name) && !machine.vanished) {
      const reason = `Node ${name} is not the one that it registered, and may be another machine`;
      return { code: 'UnknownNode', reason };
    }
    return undefined;
  }

  private ofLastDrain({ machine, group, node, running }: Candidate): Blocker | undefined {
    const { world } = this.forecast;
    return whyNotAgain({ machine, group, node, pods: running, budgets: this.podBudgets, world });
  }

  /** What rules out a removal that we choose to make. */
  voluntary(candidate: Candidate): Blocker | undefined {
    const { node } = candidate;
    if (node?.unschedulable) return CORDONED;
    return (
      (node && nodeRestriction(node, this.now)) ??
      this.ofProvider(candidate) ??
      this.expected(candidate) ??
      this.ofPods(candidate) ??
      this.ofDevices(candidate)
    );
  }

  ofPods(candidate: Candidate): Blocker | undefined {
    const { machine, group, running } = candidate;
    // Our own drains briefly use up a PDB, which must not restart other nodes' stabilization windows.
    const ignoreUsedUp =
      machine.verdict?.removable && this.now < lastScaleDown(candidate) + POD_RECOVERY;
    const settings = drainSettings(group.spec);
    return podBlocker(running, { now: this.now, settings, budgets: this.podBudgets, ignoreUsedUp });
  }

  /** Nodes are left alone while the provider itself upgrades the nodes of their size. */
  ofProvider({ machine, group }: Candidate): Blocker | undefined {
    const awaited = group.catalogue.find(({ id }) => id === machine.offering)?.removalsWaitFor;
    return awaited ? { code: 'Upgrading', reason: `it waits for ${awaited}` } : undefined;
  }

  ofDevices({ pods, node }: Candidate): Blocker | undefined {
    return pods.map((pod) => deviceBlocker(this.forecast.simulation, pod, node)).find(Boolean);
  }

  private expected({ machine, group, node, simNode }: Candidate): Blocker | undefined {
    if (node && isHeld(node)) return { code: 'Expected', reason: 'it is about to open' };
    if (this.replacements.has(machine.key)) {
      return { code: 'Expected', reason: 'it replaces a node that is leaving' };
    }
    const { simulation } = this.forecast;
    const pending = [...(simNode?.pods ?? [])].filter(
      ({ nodeName, daemon }) => !nodeName && !daemon,
    );
    const isUnhelpful = (pod: Pod): boolean =>
      (group.status.unhelpful ?? []).some(
        ({ offering, shape }) =>
          offering === machine.offering && shape === simulation.podClasses.of(pod).id,
      );
    // The scheduler has shown that these will not run here, so they hold no room.
    for (const pod of pending.filter(isUnhelpful)) simulation.unplace(pod);
    if (pending.every(isUnhelpful)) return undefined;
    return { code: 'Expected', reason: 'pending pods are about to use it' };
  }
}

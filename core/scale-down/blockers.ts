// The reasons to keep a node that can be checked without simulating its removal.
import { podBlocker } from '../drain/can-finish.js';
import { whyNotAgain } from '../drain/drain-failure.js';
import type { Group } from '../fleet/group.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { isHeld } from '../scheduling/node.js';
import type { Pod } from '../scheduling/pod.js';
import { fromTimestamp, MINUTE } from '../time.js';
import type { Candidate } from './candidates.js';
import type { PodBudgets } from './pod-budgets.js';
import { deviceClaim, nodeMark, nodeRestriction } from './protection.js';
import { drainSettings } from './settings.js';
import type { Blocker } from './verdicts.js';

/** How long evicted pods may take to be Ready again before their PDB counts as a blocker. */
const POD_RECOVERY = 5 * MINUTE;

/** A halted group removes nothing, unless it is `Broken`, which only stops it buying. */
export function haltedRemovals({ key, halted }: Group): Blocker | undefined {
  if (!halted || halted.code === 'Broken') return undefined;
  return { code: 'Halted', reason: `${key} ${halted.reason}` };
}

export class Blockers {
  private readonly now: number;
  /** The keys of the machines that were bought to replace leaving ones. */
  private readonly replacements: Set<string>;
  private readonly nodeNames: Set<string>;
  private readonly claimedNames: Set<string>;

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
    this.nodeNames = new Set(cluster.nodes.map(({ name }) => name));
    const claimed = new Set(fleet.machines.map(({ nodeUid }) => nodeUid));
    this.claimedNames = new Set(
      cluster.nodes.filter(({ uid }) => claimed.has(uid)).map(({ name }) => name),
    );
  }

  /** What rules out every removal, even a repair or a resize. */
  absolute({ machine, group, node, running }: Candidate): Blocker | undefined {
    const halt = haltedRemovals(group);
    if (halt) return halt;
    if (machine.unproven) {
      return { code: 'Unproven', reason: "it may be someone else's, and no one has confirmed it" };
    }
    const name = machine.nodeName ?? '';
    const isNameTaken = !node && this.nodeNames.has(name) && !this.claimedNames.has(name);
    // If the provider no longer lists our machine, the Node of that name is known to be another
    // one.
    if (isNameTaken && !machine.vanished) {
      const reason = `Node ${name} is not the one that it registered, and may be another machine`;
      return { code: 'UnknownNode', reason };
    }
    const { world } = this.forecast;
    const subject = { machine, group, node, pods: running, budgets: this.podBudgets, world };
    return (node && nodeMark(node)) ?? whyNotAgain(subject);
  }

  /** What rules out a removal that we choose to make. */
  voluntary(candidate: Candidate): Blocker | undefined {
    const { node } = candidate;
    if (node?.unschedulable) return { code: 'ProtectedNode', reason: 'someone has cordoned it' };
    return (
      (node && nodeRestriction(node, this.now)) ??
      this.ofProvider(candidate) ??
      this.expected(candidate) ??
      this.ofPods(candidate) ??
      this.ofDevices(candidate)
    );
  }

  ofPods({ machine, group, running }: Candidate): Blocker | undefined {
    // Our own drains briefly use up a PDB, which must not restart other nodes' stabilization
    // windows.
    const lastRemoval = fromTimestamp(group.status.lastScaleDownTime) ?? -Infinity;
    const ignoreUsedUp = machine.verdict?.removable && this.now < lastRemoval + POD_RECOVERY;
    const settings = drainSettings(group.spec);
    return podBlocker(running, { now: this.now, settings, budgets: this.podBudgets, ignoreUsedUp });
  }

  /** Nodes are left alone while the provider itself upgrades the nodes of their size. */
  ofProvider({ machine, group }: Candidate): Blocker | undefined {
    const awaited = group.catalogue.find(({ id }) => id === machine.offering)?.removalsWaitFor;
    return awaited ? { code: 'Upgrading', reason: `it waits for ${awaited}` } : undefined;
  }

  ofDevices({ pods }: Candidate): Blocker | undefined {
    return pods.map(deviceClaim).find(Boolean);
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

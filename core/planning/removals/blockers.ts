// What keeps a node, before any simulation.
import { isHeld } from '../../scheduling/node.js';
import type { Pod } from '../../scheduling/pod.js';
import { fromTimestamp, MINUTE } from '../../time.js';
import type { Outlook } from '../purchases/outlook.js';
import type { Candidate } from './candidates.js';
import type { PodBudgets } from './pod-budgets.js';
import { isLeftToFinish, nodeMark, nodeRestriction, podProtection } from './protection.js';
import { drainSettings } from './settings.js';
import type { Blocker } from './verdicts.js';

const DRAIN_BACK_OFF = 3 * MINUTE;
/** How long evicted pods may take to be Ready again before their PDB counts as a blocker. */
const POD_RECOVERY = 5 * MINUTE;

export class Blockers {
  private readonly now: number;
  /** The machines that leaving ones wait for or drain onto. */
  private readonly replacements: Set<string>;
  private readonly nodeNames: Set<string>;
  private readonly claimedNames: Set<string>;

  constructor(
    private readonly outlook: Outlook,
    private readonly podBudgets: PodBudgets,
  ) {
    const { cluster, fleet, now } = outlook.world;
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
  absolute({ machine, group, node }: Candidate): Blocker | undefined {
    if (group.halted) return { code: 'Halted', reason: `${group.key} ${group.halted.reason}` };
    if (machine.unproven) {
      return { code: 'Unproven', reason: "it may be someone else's, and no one has confirmed it" };
    }
    const name = machine.nodeName ?? '';
    const hasNamesake = !node && this.nodeNames.has(name) && !this.claimedNames.has(name);
    // Once the provider has dropped our machine, the namesake is known to be another.
    if (hasNamesake && !machine.vanished) {
      const reason = `Node ${name} is not the one that it registered, and may be another machine`;
      return { code: 'UnknownNode', reason };
    }
    const until = (machine.drainFailedAt ?? -Infinity) + DRAIN_BACK_OFF;
    if (until > this.now)
      return { code: 'DrainFailed', reason: 'its last drain was undone', until };
    return node && nodeMark(node);
  }

  /** What rules out a removal that we choose to make. */
  voluntary(candidate: Candidate): Blocker | undefined {
    const { node } = candidate;
    if (node?.unschedulable) return { code: 'ProtectedNode', reason: 'someone has cordoned it' };
    return (
      (node && nodeRestriction(node, this.now)) ??
      this.expected(candidate) ??
      this.ofPods(candidate)
    );
  }

  ofPods({ machine, group, pods }: Candidate): Blocker | undefined {
    const settings = drainSettings(group.spec);
    // Our own drains use up a PDB for a moment, which must not restart the others' windows.
    const lastRemoval = fromTimestamp(group.status.lastScaleDownTime) ?? -Infinity;
    const recovering = machine.verdict?.removable && this.now < lastRemoval + POD_RECOVERY;
    let first: { pod: Pod; blocker: Blocker } | undefined;
    for (const pod of pods) {
      if (isLeftToFinish(pod, settings) || (first && first.pod.key < pod.key)) continue;
      const blocker =
        podProtection(pod, this.now) ?? (recovering ? undefined : this.podBudgets.refusal(pod));
      if (blocker) first = { pod, blocker };
    }
    return first?.blocker;
  }

  private expected({ machine, group, node, host }: Candidate): Blocker | undefined {
    if (node && isHeld(node)) return { code: 'Expected', reason: 'it is about to open' };
    if (this.replacements.has(machine.key)) {
      return { code: 'Expected', reason: 'it replaces a node that is leaving' };
    }
    const { simulation } = this.outlook;
    const pending = [...(host?.pods ?? [])].filter(({ nodeName, daemon }) => !nodeName && !daemon);
    const refuses = (pod: Pod): boolean =>
      (group.status.unhelpful ?? []).some(
        ({ offering, shape }) =>
          offering === machine.offering && shape === simulation.kinds.of(pod).id,
      );
    // The scheduler has shown that these will not run here, so they hold no room.
    for (const pod of pending.filter(refuses)) simulation.unplace(pod);
    if (pending.every(refuses)) return undefined;
    return { code: 'Expected', reason: 'pending pods are about to use it' };
  }
}

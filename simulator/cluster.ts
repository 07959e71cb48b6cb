// The state that the simulated controllers and the autoscaler share, as they share an API server.
import { copyOf } from '../core/collections.js';
import { withoutEndedHolders } from '../core/devices/unsettled.js';
import type { Group } from '../core/fleet/group.js';
import type { Machine } from '../core/fleet/machine.js';
import type { World } from '../core/forecast/cluster-forecast.js';
import { withSchedules } from '../core/groups/schedules.js';
import { disruptionBudgetsOf } from '../core/manifests/disruption-budgets.js';
import type { Scenario } from '../core/manifests/scenario.js';
import type {
  Claim,
  Cluster,
  DisruptionBudget,
  Node,
  Pod,
  Volume,
} from '../core/scheduling/cluster.js';
import type { VirtualClock } from './clock.js';
import type { Change } from './events.js';
import { Store } from './store.js';

export class MemoryCluster {
  readonly pods = new Store<Pod>(({ uid }) => uid);
  readonly nodes = new Store<Node>(({ name }) => name);
  readonly claims = new Store<Claim>(({ key }) => key);
  readonly volumes = new Store<Volume>(({ name }) => name);
  readonly machines = new Store<Machine>(({ key }) => key);
  readonly groups = new Store<Group>(({ key }) => key);
  /** The uids of all the pods with claims that there have been. */
  private readonly given = new Set<string>();
  private budgets: DisruptionBudget[] | undefined;

  constructor(
    private readonly scenario: Scenario,
    readonly clock: VirtualClock,
    readonly report: (change: Change) => void,
  ) {
    const { cluster, fleet } = scenario;
    for (const node of cluster.nodes) this.nodes.set(node);
    for (const claim of cluster.claims) this.claims.set(claim);
    for (const volume of cluster.volumes) this.volumes.set(volume);
    for (const group of fleet.groups) this.groups.set(group);
    this.pods.onChange((_before, after) => {
      this.budgets = undefined;
      if (after?.shape.claimsDevices) this.given.add(after.uid);
    });
  }

  snapshot(): Cluster {
    return {
      ...this.scenario.cluster,
      pods: this.pods.all(),
      nodes: this.nodes.all(),
      claims: this.claims.all(),
      volumes: this.volumes.all(),
      // A pod of the input has its key for a uid.
      resourceClaims: withoutEndedHolders(
        this.scenario.cluster.resourceClaims,
        (key) => this.given.has(key) && !this.pods.get(key),
      ),
      disruptionBudgets: this.disruptionBudgets(),
    };
  }

  world(): World {
    const fleet = {
      ...this.scenario.fleet,
      groups: this.groups.all().map((group) => withSchedules(group, this.clock.now)),
      machines: this.machines.all(),
    };
    return { cluster: this.snapshot(), fleet, now: this.clock.now };
  }

  disruptionBudgets(): DisruptionBudget[] {
    const { budgets } = this.scenario;
    if (budgets.length === 0) return [];
    return (this.budgets ??= disruptionBudgetsOf(budgets, this.pods.all().map(asBudgetCountsIt)));
  }

  podsOn(nodeName: string | undefined): Pod[] {
    return this.pods.all().filter((pod) => nodeName !== undefined && pod.nodeName === nodeName);
  }

  editStatus(key: string, edit: (status: Group['status']) => Group['status']): void {
    const group = this.groups.get(key);
    if (group) this.groups.update(group, { status: edit(group.status) });
  }
}

/** A StatefulSet makes no new pod until the old one is gone, but its budget still expects one. */
function asBudgetCountsIt(pod: Pod): Pod {
  const isAwaited = pod.terminatingAt !== undefined && pod.owner?.kind === 'StatefulSet';
  return isAwaited ? copyOf(pod, { terminatingAt: undefined, ready: false }) : pod;
}

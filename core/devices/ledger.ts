// Which devices are in use in a simulation, and by which claims.
import type { DeviceSet } from '../api/device-fields.js';
import { ensure, groupBy } from '../collections.js';
import type { NodeSelectorTerm } from '../scheduling/objects.js';
import type { Node } from '../scheduling/node.js';
import { holdsResources, type Pod } from '../scheduling/pod.js';
import { matchesNodeTerms } from '../scheduling/selectors.js';
import { allocate, type Allocation, type Choice } from './allocator.js';
import type { Reach, SimulatedDevice } from './allocator.js';
import type {
  CompiledSpec,
  DeviceClaims,
  DeviceNeeds,
  DeviceObjects,
  NeededClaim,
  Want,
} from './claims.js';
import type { Device, ResourceClaim } from './objects.js';
import { devicesOf, poolsOf, type Pool } from './pools.js';
import { devicesIn } from './sizes.js';

/** The devices of one allocated claim. They are in use for as long as it has a holder. */
export interface Holding {
  /** The claim's key, unless it has yet to be made from its template. */
  key?: string;
  devices: SimulatedDevice[];
  /** The node that some of its devices are in. */
  nodeName?: string;
  /** A node must match one term of each list to reach its devices. */
  nodeTerms: NodeSelectorTerm[][];
  holders: number;
}

/** Why a node cannot serve a pod's claims. */
export type DeviceMisfit = 'Devices' | 'DeviceSelector' | 'DeviceClaimElsewhere';

interface NodeReach extends Reach {
  /** The answers since the use of its devices last changed, by the id of the needs. */
  answers: Map<string, DeviceMisfit | null>;
  /** The ledger's `networkChanges` at the time of those answers. */
  networkChanges: number;
}

/** The most pods that Kubernetes reserves one claim for. */
export const MOST_HOLDERS = 256;
const NO_HOLDINGS: Holding[] = [];

export class DeviceLedger {
  private readonly published = new Map<string, SimulatedDevice>();
  private readonly reaches = new Map<Node, NodeReach>();
  /** For each device in a node, the reaches whose answers depend on it. */
  private readonly watchers = new Map<SimulatedDevice, NodeReach[]>();
  /** The allocations that the cluster's claims have. */
  private readonly real = new Map<string, Holding>();
  /** The claims that are allocated in the simulation, by key. */
  private readonly allocated = new Map<string, Holding>();
  private readonly byPod = new Map<Pod, Holding[]>();
  private readonly networkPools: Pool[];
  private readonly networkMatches = new Map<Want['matches'], boolean>();
  private networkChanges = 0;
  private readonly failing = new Map<string, string[]>();

  constructor(
    private readonly cluster: DeviceObjects & { pods: Pod[] },
    private readonly claims: DeviceClaims,
  ) {
    this.networkPools = poolsOf(cluster.resourceSlices).network;
    for (const pools of poolsOf(cluster.resourceSlices).byNode.values()) {
      for (const { devices, nodeName, nodeTerms } of pools.flatMap(({ slices }) => slices)) {
        const network = nodeName === undefined ? { nodeTerms } : undefined;
        for (const traits of devices) this.published.set(traits.id, { traits, users: 0, network });
      }
    }
    this.readAllocations();
  }

  get hasNetworkDevices(): boolean {
    return this.networkPools.length > 0;
  }

  /** The devices of the node's complete pools, those that it is expected to publish, and the network's. */
  reachOf(node: Node): Reach {
    return this.nodeReach(node);
  }

  whyNot(needs: DeviceNeeds, node: Node): DeviceMisfit | undefined {
    if (needs.problem) return 'Devices';
    let isUntouched = true;
    for (const { shared } of needs.claims) {
      const holding = shared === undefined ? undefined : this.allocated.get(shared);
      if (holding && !takesHolder(holding, node)) return 'DeviceClaimElsewhere';
      if (holding) isUntouched = false;
    }
    if (!isUntouched) return misfitOf(this.search(needs, node));
    const reach = this.nodeReach(node);
    if (reach.networkChanges !== this.networkChanges) reach.answers.clear();
    reach.networkChanges = this.networkChanges;
    return (
      ensure(reach.answers, needs.id, () => misfitOf(this.search(needs, node)) ?? null) ?? undefined
    );
  }

  /** Looks for devices for those of the claims that have none yet. It changes nothing. */
  search(needs: DeviceNeeds, node: Node): Allocation {
    const specs = this.unallocated(needs).map(({ spec }) => spec);
    return allocate(specs, this.nodeReach(node));
  }

  unallocated({ claims }: DeviceNeeds): NeededClaim[] {
    return claims.filter(({ shared }) => shared === undefined || !this.allocated.has(shared));
  }

  /** Whether the node would have the devices if no claim were using any. */
  couldEverServe({ claims }: DeviceNeeds, node: Node): boolean {
    const { devices, isPartial } = this.nodeReach(node);
    const unused = devices.map((device) => ({ ...device, users: 0 }));
    const specs = claims.map(({ spec }) => spec);
    return allocate(specs, { devices: unused, isPartial }).choices !== undefined;
  }

  /** Whether some request of the claim matches a device on the network. */
  mayUseNetwork({ requests }: CompiledSpec): boolean {
    return requests.flat().some((want) => this.matchesNetwork(want));
  }

  /** Whether every request of the claim does, so that its pods need not share a node. */
  isForNetwork({ requests }: CompiledSpec): boolean {
    return requests.every((wants) => wants.some((want) => this.matchesNetwork(want)));
  }

  /** The nodes with a free device on which one of the selectors fails. There are seldom any. */
  nodesThatFail(needs: DeviceNeeds): string[] {
    return ensure(this.failing, needs.id, () => {
      const wants = needs.claims.flatMap(({ spec }) => spec.requests.flat());
      const fails = (traits: Device): boolean =>
        this.published.get(traits.id)!.users === 0 &&
        wants.some((want) => typeof want.matches(traits) !== 'boolean');
      return [...poolsOf(this.cluster.resourceSlices).byNode].flatMap(([name, pools]) =>
        name !== undefined && devicesOf(pools).some(fails) ? name : [],
      );
    });
  }

  /** A feature that we do not model, of a device that is allocated to the pod. */
  unmodelledDeviceOf(pod: Pod): string | undefined {
    const devices = this.claims
      .claimsOf(pod)
      .flatMap(({ key }) => this.real.get(key)?.devices ?? []);
    return devices.find(({ traits }) => traits.unmodelled)?.traits.unmodelled;
  }

  /** The highest share that the pods use of one driver's devices in the node. Undefined if it has none. */
  busiestShare(node: Node, pods: Pod[]): number | undefined {
    if (!node.expectedDevices && this.published.size === 0) return undefined;
    const own = this.nodeReach(node).devices.filter(({ network }) => !network);
    const used = new Set(pods.flatMap((pod) => this.holdingsOf(pod)).flatMap((one) => one.devices));
    const shares = [...groupBy(own, ({ traits }) => traits.driver).values()].map(
      (all) => all.filter((device) => used.has(device)).length / all.length,
    );
    return shares.length > 0 ? Math.max(...shares) : undefined;
  }

  /** True if the claim is not allocated yet. */
  canReach(claim: string, node: Node): boolean {
    const holding = this.allocated.get(claim);
    return !holding || takesHolder(holding, node);
  }

  holdingOf(claim: string): Holding | undefined {
    return this.allocated.get(claim);
  }

  holdingsOf(pod: Pod): Holding[] {
    return (pod.shape.claimsDevices && this.byPod.get(pod)) || NO_HOLDINGS;
  }

  /** Gives the pod its devices, as far as the node has them. `earlier` puts back what it had before. */
  take(pod: Pod, needs: DeviceNeeds, node: Node, earlier?: Holding[]): void {
    const holdings = earlier ?? this.presentHoldings(pod, node) ?? this.newHoldings(needs, node);
    this.byPod.set(pod, holdings);
    for (const holding of holdings) this.count(holding, 1);
  }

  release(pod: Pod): void {
    for (const holding of this.holdingsOf(pod)) this.count(holding, -1);
    this.byPod.delete(pod);
  }

  /** Uses up the node's own devices for good, as a DaemonSet does on a node that is only on sale. */
  reserve(needs: DeviceNeeds, node: Node): void {
    for (const { devices } of this.newHoldings(needs, node)) {
      const own = devices.filter(({ network }) => !network);
      this.count({ devices: own, nodeTerms: [], holders: 0 }, 1);
    }
  }

  private matchesNetwork({ matches }: Want): boolean {
    return ensure(this.networkMatches, matches, () =>
      devicesOf(this.networkPools).some((device) => matches(device) === true),
    );
  }

  /**
   * A claim is in use while one of its pods is placed, so a drain that takes them all frees it. One that
   * anything else holds, or that no running pod does, stays as it is.
   */
  private readAllocations(): void {
    const allocated = this.cluster.resourceClaims.filter(({ allocation }) => allocation);
    if (allocated.length === 0) return;
    const uses = this.cluster.pods
      .filter((pod) => pod.shape.claimsDevices && holdsResources(pod))
      .flatMap((pod) => this.claims.claimsOf(pod).map((claim) => ({ pod, claim })));
    const users = groupBy(uses, ({ claim }) => claim);
    for (const claim of allocated) {
      const holding = this.toHolding(claim);
      this.real.set(claim.key, holding);
      const pods = (users.get(claim) ?? []).map(({ pod }) => pod);
      const keys = new Set(pods.map(({ key }) => key));
      const isShared = pods.length > 1 || claim.reservedFor.length > 1;
      const stays =
        pods.length === 0 ||
        claim.hasOtherHolder ||
        claim.reservedFor.some((key) => !keys.has(key)) ||
        (isShared && pods.some(({ daemon, mirror }) => daemon || mirror));
      if (stays) this.count(holding, 1);
    }
  }

  private toHolding({ key, allocation }: ResourceClaim): Holding {
    const { devices, nodeTerms } = allocation!;
    return {
      key,
      devices: devices.flatMap((id) => this.published.get(id) ?? []),
      nodeTerms: nodeTerms ? [nodeTerms] : [],
      holders: 0,
    };
  }

  /** On its own node a pod has the devices that its claims say, if they all say. */
  private presentHoldings(pod: Pod, node: Node): Holding[] | undefined {
    if (pod.nodeName !== node.name) return undefined;
    const holdings = this.claims
      .claimsOf(pod)
      .flatMap(({ key }) => this.allocated.get(key) ?? this.real.get(key) ?? []);
    return holdings.length === pod.shape.resourceClaims?.length ? holdings : undefined;
  }

  private newHoldings(needs: DeviceNeeds, node: Node): Holding[] {
    const joined = needs.claims.flatMap(({ shared }) => this.allocated.get(shared ?? '') ?? []);
    const { choices = [] } = this.search(needs, node);
    const claims = this.unallocated(needs);
    return [...joined, ...choices.map((own, at) => holdingFor(claims[at]!.shared, own, node))];
  }

  private count(holding: Holding, sign: 1 | -1): void {
    holding.holders += sign;
    if (holding.holders !== (sign > 0 ? 1 : 0)) return;
    if (holding.key !== undefined) {
      if (sign > 0) this.allocated.set(holding.key, holding);
      else this.allocated.delete(holding.key);
    }
    for (const device of holding.devices) {
      device.users += sign;
      if (device.network) this.networkChanges++;
      for (const { answers } of this.watchers.get(device) ?? []) answers.clear();
    }
  }

  private nodeReach(node: Node): NodeReach {
    return ensure(this.reaches, node, () => {
      const expected = node.expectedDevices ?? [];
      const own = (poolsOf(this.cluster.resourceSlices).byNode.get(node.name) ?? []).filter(
        ({ driver }) => !expected.some((set) => set.driver === driver),
      );
      const network = this.networkPools.map((pool) => ({
        ...pool,
        slices: pool.slices.filter(
          ({ nodeTerms: terms }) => !terms || matchesNodeTerms(terms, node),
        ),
      }));
      const pools = [...own, ...network].filter(({ slices }) => slices.length > 0);
      const complete = pools.filter(({ isComplete }) => isComplete);
      const published = devicesOf(complete).map(({ id }) => this.published.get(id)!);
      const reach = {
        devices: [...expected.flatMap(newDevices), ...published],
        isPartial: pools.some(({ isComplete }) => !isComplete),
        answers: new Map(),
        networkChanges: this.networkChanges,
      };
      for (const device of reach.devices) {
        if (!device.network) ensure(this.watchers, device, () => []).push(reach);
      }
      return reach;
    });
  }
}

function newDevices(set: DeviceSet): SimulatedDevice[] {
  return devicesIn(set).map((traits) => ({ traits, users: 0, network: undefined }));
}

function holdingFor(key: string | undefined, choices: Choice[], node: Node): Holding {
  const places = choices.map(({ device }) => device.network);
  return {
    key,
    devices: choices.filter(({ want }) => !want.adminAccess).map(({ device }) => device),
    nodeName: places.includes(undefined) ? node.name : undefined,
    nodeTerms: places.flatMap((network) => (network?.nodeTerms ? [network.nodeTerms] : [])),
    holders: 0,
  };
}

/** Whether one more pod could use the claim from this node. */
function takesHolder({ nodeName, nodeTerms, holders }: Holding, node: Node): boolean {
  if (holders >= MOST_HOLDERS) return false;
  if (nodeName !== undefined && nodeName !== node.name) return false;
  return nodeTerms.every((terms) => matchesNodeTerms(terms, node));
}

function misfitOf(allocation: Allocation): DeviceMisfit | undefined {
  if (allocation.choices) return undefined;
  return allocation.error && !allocation.isTooComplex ? 'DeviceSelector' : 'Devices';
}

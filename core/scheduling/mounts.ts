import { ensure, groupBy } from '../collections.js';
import type { Cluster } from './cluster.js';
import type { Node } from './node.js';
import type { NodeSelectorTerm } from './objects.js';
import type { Pod } from './pod.js';
import { matchesSelector } from './selectors.js';
import type { Claim, StorageCapacity, Volume } from './storage.js';

/** What one of a pod's claims asks of a node. */
export interface Mount {
  claim: string;
  /** Why the claim cannot be mounted on any node. The text completes "its claim ...". */
  problem?: string;
  /** A node must match one term of each list. */
  topologyTerms: NodeSelectorTerm[][];
  /** The CSI driver whose attach limit it counts against. */
  driver?: string;
  exclusive?: boolean;
  /** Set if its volume has yet to be made, by a driver that says where it has room. */
  space?: Space;
}

/** The size of a new volume, and the storage that its class has. */
export interface Space {
  storageClass: string;
  bytes: number;
  capacities: Pool[];
}

/** A capacity, with what the new volumes of one simulation have taken of it. */
interface Pool extends StorageCapacity {
  taken: number;
}

const NO_MOUNTS: Mount[] = [];
const ANY_NODE = { matchFields: [{ key: 'metadata.name', operator: 'NotIn', values: [''] }] };

/** Follows pods' claims to their volumes and classes. */
export class Mounts {
  private readonly claims: Map<string, Claim>;
  private readonly resolved = new Map<Claim, Mount>();
  private readonly remade = new Map<Claim, Mount>();
  private readonly volumes: Map<string, Volume>;
  private readonly volumesByClass: Map<string | undefined, Volume[]>;
  private readonly capacitiesByClass: Map<string | undefined, Pool[]>;

  constructor(private readonly cluster: Cluster) {
    const { claims, volumes, storageCapacities } = cluster;
    this.claims = new Map(claims.map((claim) => [claim.key, claim]));
    this.volumes = new Map(volumes.map((volume) => [volume.name, volume]));
    this.volumesByClass = groupBy(volumes, ({ storageClass }) => storageClass);
    const pools = storageCapacities.map((capacity) => ({ ...capacity, taken: 0 }));
    this.capacitiesByClass = groupBy(pools, ({ storageClass }) => storageClass);
  }

  /** For a pod that has a node, what the pod that replaces it would ask of another. */
  of(pod: Pod): Mount[] {
    if (pod.claims.length === 0) return NO_MOUNTS;
    return pod.claims.map((name) => {
      const key = `${pod.namespace}/${name}`;
      const claim = this.claims.get(key);
      if (!claim) return { claim: key, topologyTerms: [], problem: 'does not exist' };
      return pod.nodeName && pod.ephemeralClaims.includes(name)
        ? ensure(this.remade, claim, () => this.remake(claim))
        : ensure(this.resolved, claim, () => this.resolve(claim));
    });
  }

  /** The next pod gets a new volume where it lands, unless the class binds before it is scheduled. */
  private remake(claim: Claim): Mount {
    const present = this.resolve(claim);
    const next = this.resolve({ ...claim, volumeName: undefined, selectedNode: undefined });
    return next.problem ? present : { ...next, driver: present.driver };
  }

  private resolve(claim: Claim): Mount {
    const found = claim.volumeName ? this.bound(claim.volumeName) : this.unbound(claim);
    return {
      claim: claim.key,
      exclusive: claim.exclusive,
      topologyTerms: [],
      ...found,
      ...(claim.deleting && { problem: 'is being deleted' }),
    };
  }

  private bound(name: string): Partial<Mount> {
    const volume = this.volumes.get(name);
    if (!volume) return { problem: `is bound to the volume ${name}, which does not exist` };
    return { topologyTerms: volume.topologyTerms, driver: volume.driver };
  }

  private unbound(claim: Claim): Partial<Mount> {
    const storageClass = this.cluster.storageClasses.find(({ name, isDefault }) =>
      claim.storageClass === undefined ? isDefault : name === claim.storageClass,
    );
    if (!storageClass?.waitsForConsumer) return { problem: 'is not bound to a volume' };
    const { name, provisioner, allowedTopologies } = storageClass;
    if (provisioner === 'kubernetes.io/no-provisioner')
      return this.staticallyProvisioned(claim, name);
    const topologyTerms = allowedTopologies ? [allowedTopologies] : [];
    if (claim.selectedNode) {
      const values = [claim.selectedNode];
      topologyTerms.push([{ matchFields: [{ key: 'metadata.name', operator: 'In', values }] }]);
      return { topologyTerms, driver: provisioner };
    }
    const driver = this.cluster.csiDrivers.find((each) => each.name === provisioner);
    if (!driver?.tracksCapacity) return { topologyTerms, driver: provisioner };
    const capacities = this.capacitiesByClass.get(name) ?? [];
    const space = { storageClass: name, bytes: claim.bytes, capacities };
    return { topologyTerms, driver: provisioner, space };
  }

  /** This class has no provisioner, so the pod must go where a free volume already is. */
  private staticallyProvisioned(claim: Claim, storageClass: string): Partial<Mount> {
    const all = this.volumesByClass.get(storageClass) ?? [];
    const free = all.filter((volume) => suits(volume, claim));
    if (free.length === 0) return { problem: `has no free volume of class ${storageClass}` };
    return { topologyTerms: [free.flatMap((volume) => volume.topologyTerms[0] ?? ANY_NODE)] };
  }
}

/** A driver publishes capacity only for nodes that exist, so a new node is taken to bring enough. */
export function hasSpace(space: Space, { node, isNew }: { node: Node; isNew: boolean }): boolean {
  const pool = poolFor(space, node);
  if (pool) return pool.taken === 0 || pool.taken + space.bytes <= (pool.total ?? Infinity);
  return isNew && !space.capacities.some(({ nodes }) => matchesSelector(nodes, node.labels));
}

/** Counts (1) or stops counting (-1) a volume that is to be made for a pod on the node. */
export function takeSpace(space: Space, node: Node, sign: 1 | -1): void {
  const pool = poolFor(space, node);
  if (pool) pool.taken += sign * space.bytes;
}

function poolFor({ bytes, capacities }: Space, { labels }: Node): Pool | undefined {
  return capacities.find((pool) => pool.bytes >= bytes && matchesSelector(pool.nodes, labels));
}

function suits(volume: Volume, claim: Claim): boolean {
  if (volume.bytes < claim.bytes || volume.isBlock !== claim.isBlock) return false;
  if (volume.claim === claim.key) return true;
  return (
    volume.available &&
    matchesSelector(claim.selector ?? {}, volume.labels) &&
    claim.accessModes.every((mode) => volume.accessModes.includes(mode))
  );
}

import { groupBy } from '../collections.js';
import type { Cluster } from './cluster.js';
import type { NodeSelectorTerm } from './objects.js';
import type { Pod } from './pod.js';
import { matchesSelector } from './selectors.js';
import type { Claim, StorageClass, Volume } from './storage.js';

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
}

const NO_MOUNTS: Mount[] = [];
const ANY_NODE = { matchFields: [{ key: 'metadata.name', operator: 'NotIn', values: [''] }] };

/** Follows pods' claims to their volumes and classes. */
export class Mounts {
  private readonly byClaim: Map<string, Mount>;
  private readonly volumes: Map<string, Volume>;
  private readonly volumesByClass: Map<string | undefined, Volume[]>;
  private readonly classes: StorageClass[];

  constructor({ claims, volumes, storageClasses }: Cluster) {
    this.volumes = new Map(volumes.map((volume) => [volume.name, volume]));
    this.volumesByClass = groupBy(volumes, ({ storageClass }) => storageClass);
    this.classes = storageClasses;
    this.byClaim = new Map(claims.map((claim) => [claim.key, this.resolve(claim)]));
  }

  of(pod: Pod): Mount[] {
    if (pod.claims.length === 0) return NO_MOUNTS;
    return pod.claims.map((name) => {
      const claim = `${pod.namespace}/${name}`;
      return this.byClaim.get(claim) ?? { claim, topologyTerms: [], problem: 'does not exist' };
    });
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
    const storageClass = this.classes.find(({ name, isDefault }) =>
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
    }
    return { topologyTerms, driver: provisioner };
  }

  /** This class has no provisioner, so the pod must go where a free volume already is. */
  private staticallyProvisioned(claim: Claim, storageClass: string): Partial<Mount> {
    const all = this.volumesByClass.get(storageClass) ?? [];
    const free = all.filter((volume) => suits(volume, claim));
    if (free.length === 0) return { problem: `has no free volume of class ${storageClass}` };
    return { topologyTerms: [free.flatMap((volume) => volume.topologyTerms[0] ?? ANY_NODE)] };
  }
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

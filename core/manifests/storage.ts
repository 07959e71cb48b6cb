import { PROVIDERS } from '../../providers/registry.js';
import {
  toClaim,
  toStorageClass,
  type Claim,
  type Cluster,
  type StorageClass,
} from '../scheduling/cluster.js';
import type { RawClaim } from '../scheduling/objects.js';
import type { Manifests } from './manifests.js';

/** Stands in for a class that the input does not describe. No real name has a space. */
const ANYWHERE = toStorageClass({
  metadata: { name: 'any zone' },
  volumeBindingMode: 'WaitForFirstConsumer',
});

/**
 * An unbound claim strands its pod unless its class waits for one. That is right for a claim that a
 * cluster has failed to bind, but one that has yet to be created is taken to get its volume.
 */
export function storageOf(
  manifests: Manifests,
  implied: RawClaim[],
): Pick<Cluster, 'claims' | 'storageClasses'> {
  const classes = manifests.all('StorageClass').map(toStorageClass);
  const deferred = classes.filter(isClusterWide).map((each) => ({
    ...each,
    name: `new ${each.name}`,
    isDefault: false,
    waitsForConsumer: true,
  }));
  const classOf = (claim: Claim): StorageClass | undefined =>
    classes.find(({ name, isDefault }) =>
      claim.storageClass === undefined ? isDefault : name === claim.storageClass,
    );
  const assumeProvisioned = (claim: Claim): Claim => {
    const known = classOf(claim);
    if (claim.volumeName || known?.waitsForConsumer) return claim;
    if (known && isClusterWide(known)) return { ...claim, storageClass: `new ${known.name}` };
    manifests.notes.add(
      'New claims with no WaitForFirstConsumer class in the input are taken to work on any node.',
    );
    return { ...claim, storageClass: ANYWHERE.name };
  };

  const claims = new Map<string, Claim>();
  for (const raw of manifests.all<RawClaim & { status?: object }>('PersistentVolumeClaim')) {
    const claim = toClaim(raw);
    const isNew = !raw.metadata.uid && !('phase' in (raw.status ?? {}));
    const getsVolume = classes.length === 0 || isClusterWide(classOf(claim));
    claims.set(claim.key, isNew && getsVolume ? assumeProvisioned(claim) : claim);
  }
  for (const claim of implied.map(toClaim)) {
    if (!claims.has(claim.key)) claims.set(claim.key, assumeProvisioned(claim));
  }
  return { claims: [...claims.values()], storageClasses: [...classes, ...deferred, ANYWHERE] };
}

/** Every node can attach its volumes, so its binding mode makes no difference. */
function isClusterWide(storageClass: StorageClass | undefined): boolean {
  const driver = storageClass?.provisioner;
  return !!driver && PROVIDERS.some(({ clusterWideDriver }) => clusterWideDriver === driver);
}

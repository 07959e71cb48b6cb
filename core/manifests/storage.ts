import { toClaim, toStorageClass, type Claim, type Cluster } from '../scheduling/cluster.js';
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
  const assumeProvisioned = (claim: Claim): Claim => {
    const known = classes.find(({ name, isDefault }) =>
      claim.storageClass === undefined ? isDefault : name === claim.storageClass,
    );
    if (claim.volumeName || known?.waitsForConsumer) return claim;
    manifests.notes.add(
      'New claims with no WaitForFirstConsumer class in the input are taken to work on any node.',
    );
    return { ...claim, storageClass: ANYWHERE.name };
  };

  const claims = new Map<string, Claim>();
  for (const raw of manifests.all<RawClaim & { status?: object }>('PersistentVolumeClaim')) {
    const isNew = classes.length === 0 && !raw.metadata.uid && !('phase' in (raw.status ?? {}));
    const claim = toClaim(raw);
    claims.set(claim.key, isNew ? assumeProvisioned(claim) : claim);
  }
  for (const claim of implied.map(toClaim)) {
    if (!claims.has(claim.key)) claims.set(claim.key, assumeProvisioned(claim));
  }
  return { claims: [...claims.values()], storageClasses: [...classes, ANYWHERE] };
}

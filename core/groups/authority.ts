// Anyone who may create a VPSieNode can write a grant in its spec. The API server drops the status
// of a new object, so the autoscaler confirms each of its own grants there.
import { moduleFor } from '../../providers/registry.js';
import { digest } from '../digest.js';
import type { Group } from '../fleet/group.js';
import { phaseOf, type Machine } from '../fleet/machine.js';
import type { Offering } from '../fleet/offering.js';
import { isAdopted } from '../migration/go-records.js';
import { Annotation } from '../api/names.js';
import type { VpsieNode, VpsieNodeStatus } from '../api/vpsie-node.js';

/** A copy of the record, or an edit of what it buys, has another fingerprint. */
function fingerprint({ metadata, spec }: VpsieNode): string {
  const { nodeGroupName, instanceType, grant } = spec;
  const purchase = [nodeGroupName, instanceType, ...moduleFor(spec).confirmedLocation(spec), grant];
  return digest(JSON.stringify([metadata.uid, purchase]));
}

export function isConfirmed(record: VpsieNode): boolean {
  return record.status?.granted === fingerprint(record);
}

/** The status that confirms the grant of `record`, as it was when we read it. */
export function confirmation(record: VpsieNode): Pick<VpsieNodeStatus, 'granted'> {
  return { granted: fingerprint(record) };
}

export function wasSent({ metadata, spec, status }: VpsieNode): boolean {
  const noted = metadata.annotations?.[Annotation.creationRequested];
  return Boolean(status?.request ?? noted ?? spec.vpsieNodeIdentifier);
}

/** It asks for a machine that the autoscaler has not confirmed, or not yet. */
export function isUnconfirmed(record: VpsieNode): boolean {
  const asks = phaseOf(record) === 'Pending' && record.spec.grant && !wasSent(record);
  return Boolean(asks) && !isAdopted(record) && !isConfirmed(record);
}

/** What the provider asks for such a machine today, if it still sells one. */
export function listedOffering(machine: Machine, { catalogue }: Group): Offering | undefined {
  return catalogue.find(
    ({ id, zone, machineType, spot }) =>
      id === machine.offering &&
      zone === machine.zone &&
      machineType === machine.grant?.machineType &&
      Boolean(spot) === Boolean(machine.grant?.spot),
  );
}

/** A spec can be edited, so caps never count a machine for less than the provider's own figures. */
export function atListPrice(recorded: Machine, offering: Offering | undefined): Machine {
  // At its old price, a machine would seem worth replacing with its like whenever prices fall.
  const isOutdated = offering?.billedAsListed && recorded.monthlyPrice > offering.monthlyPrice;
  const machine = isOutdated ? { ...recorded, monthlyPrice: offering.monthlyPrice } : recorded;
  const measures = ['monthlyPrice', 'cpu', 'memoryMB'] as const;
  return measures.reduce((result, measure) => {
    const least = offering?.[measure] ?? 0;
    return result[measure] < least ? { ...result, [measure]: least } : result;
  }, machine);
}

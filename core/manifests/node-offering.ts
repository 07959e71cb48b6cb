// Which offering a Node of the input is, for want of the record that would say.
import { moduleFor } from '../../providers/registry.js';
import { Label } from '../api/names.js';
import { sortBy } from '../collections.js';
import { permittedOfferings, type Group } from '../fleet/group.js';
import { answersTo, type Offering } from '../fleet/offering.js';
import { SPOT_FLAG, SPOT_VALUE } from '../fleet/requirements.js';
import type { Labels } from '../scheduling/objects.js';

/** The label by which the group's provider names a node's pool, if it has pools. */
function poolLabelOf({ spec }: Group): string | undefined {
  return moduleFor(spec).admission?.nodeLabel;
}

/** An offering's id is its pool, which a list of offerings need not repeat as a label. */
export function withPoolLabels(group: Group): Group {
  const label = poolLabelOf(group);
  if (!label) return group;
  const catalogue = group.catalogue.map((offering) => {
    return { ...offering, labels: { [label]: offering.id, ...offering.labels } };
  });
  return { ...group, catalogue };
}

/** The names that a node's offering may have, the surest first. */
export function offeringNamesOf(labels: Labels, group: Group): string[] {
  const keys = [Label.offering, poolLabelOf(group), Label.instanceType];
  return keys.flatMap((key) => (key && labels[key]) || []);
}

/** Returns a function that finds a node's offering: by its name, or else by its machine type. */
export function offeringFinder(group: Group): (labels: Labels) => Offering | undefined {
  const { catalogue } = group;
  const permitted = new Set(permittedOfferings(group));
  const poolLabel = poolLabelOf(group);
  return (labels) => {
    const type = labels[Label.instanceType];
    const isNamed = (offering: Offering, name: string): boolean =>
      answersTo(offering, name) ||
      (name === type && offering.labels?.[Label.instanceType] === type) ||
      (poolLabel !== undefined && offering.labels?.[poolLabel] === name);
    const candidates = offeringNamesOf(labels, group)
      .map((name) => catalogue.filter((offering) => isNamed(offering, name)))
      .find((found) => found.length > 0);
    const spot = isSpot(labels);
    // Pools of one machine type may differ in their accelerators, which labels show.
    const mismatches = (offering: Offering): number =>
      Object.entries(offering.labels ?? {}).filter(([key, value]) => labels[key] !== value).length;
    return sortBy(candidates ?? [], [
      (offering) => Number(Boolean(offering.spot) !== spot),
      (offering) => Number(!permitted.has(offering)),
      mismatches,
      ({ zone }) => Number(zone !== labels[Label.zone]),
    ])[0];
  };
}

export function isSpot(labels: Labels): boolean {
  return Object.entries(labels).some(
    ([key, value]) =>
      (value === 'true' && SPOT_FLAG.test(key)) || (value === 'spot' && SPOT_VALUE.test(key)),
  );
}

// Which offerings meet a NodeGroup's requirements, and which requirement is to blame when none does.
import { Label } from '../api/names.js';
import { groupBy, memoized } from '../collections.js';
import type { Labels, Requirement } from '../scheduling/objects.js';
import { meetsAll } from '../scheduling/selectors.js';
import type { Machine } from './machine.js';
import type { Offering } from './offering.js';

/** An offering, or what a grant remembers of one. */
export type Labelled = Pick<Offering, 'id'> &
  Partial<Pick<Offering, 'zone' | 'machineType' | 'cpu' | 'memoryMB' | 'spot' | 'labels'>>;

export const KUBELET_LABELS: Labels = {
  'kubernetes.io/os': 'linux',
  'kubernetes.io/arch': 'amd64',
};

/** Clouds have labels of their own for Spot, such as `cloud.google.com/gke-spot`. */
export const SPOT_FLAG = /[/-](spot|preemptible)$/;
export const SPOT_VALUE = /[/-](capacity-type|provisioning)$/;
const MOST_VALUES_SHOWN = 30;

/** The labels that say what a machine is, on every provider. We put them on its Node. */
export function sizeLabels(offering: Labelled): Labels {
  const { id, zone, machineType, cpu, memoryMB, spot, labels: stated } = offering;
  const labels: Labels = { [Label.offering]: id };
  if (!machineType) labels[Label.instanceType] = id;
  if (zone) labels[Label.zone] = zone;
  if (cpu) labels[Label.cpu] = stated?.[Label.cpu] ?? String(Math.ceil(cpu));
  if (memoryMB) {
    labels[Label.memoryGib] = stated?.[Label.memoryGib] ?? String(Math.round(memoryMB / 1024));
  }
  labels[Label.capacityType] = spot ? 'spot' : 'on-demand';
  return labels;
}

/** Every label that a requirement can name. */
const labelsOf = memoized((offering: Labelled): Labels => {
  const type = offering.machineType && { [Label.instanceType]: offering.machineType };
  return { ...KUBELET_LABELS, ...type, ...offering.labels, ...sizeLabels(offering) };
});

export function meeting<T extends Labelled>(
  requirements: Requirement[] | undefined,
  offerings: T[],
): T[] {
  if (!requirements?.length) return offerings;
  return offerings.filter((offering) => meetsAll(requirements, labelsOf(offering)));
}

/** Returns a function that finds the first requirement that a machine does not meet. */
export function unmetBy(
  requirements: Requirement[] | undefined,
  catalogue: Offering[],
): (machine: Machine) => Requirement | undefined {
  if (!requirements?.length) return () => undefined;
  const byId = groupBy(catalogue, ({ id }) => id);
  return ({ offering: id, zone, grant }) => {
    const sizes = byId.get(id) ?? [];
    const listed = sizes.find((one) => one.zone === zone) ?? (zone ? undefined : sizes[0]);
    const labels = labelsOf(listed ?? { ...grant, id, zone });
    // The record of a size that is no longer listed tells only some of its labels.
    const isKnown = (key: string): boolean =>
      listed !== undefined || (grant !== undefined && key in labels && !(key in KUBELET_LABELS));
    return requirements.find((one) => isKnown(one.key) && !meetsAll([one], labels));
  };
}

/** Whether a requirement names Spot. One that merely does not rule it out is no request for it. */
export function namesSpot(requirements: Requirement[] = []): boolean {
  const isSpot = (value: string): boolean => ['spot', 'preemptible', 'true'].includes(value);
  const isNamed = ({ key, operator, values = [] }: Requirement): boolean =>
    (SPOT_FLAG.test(key) || SPOT_VALUE.test(key)) && operator === 'In' && values.some(isSpot);
  return requirements.some(isNamed) || allowsOnlySpot(requirements);
}

export function allowsOnlySpot(requirements: Requirement[] = []): boolean {
  return requirements.some((one) => {
    const admits = (value?: string): boolean => meetsAll([one], value ? { [one.key]: value } : {});
    if (SPOT_FLAG.test(one.key)) return admits('true') && !admits();
    if (!SPOT_VALUE.test(one.key)) return false;
    const onDemand = one.key.endsWith('provisioning') ? 'standard' : 'on-demand';
    return (admits('spot') || admits('preemptible')) && !admits(onDemand);
  });
}

export function describeRequirement({ key, operator, values = [] }: Requirement): string {
  return `"${key} ${operator}${values.length > 0 ? ` [${values.join(', ')}]` : ''}"`;
}

/** Blames a requirement that nothing meets by itself, or else the first that empties the list. */
export function whyNoneMeets(
  requirements: Requirement[],
  offerings: Offering[],
): string | undefined {
  const alone = requirements.find((one) => meeting([one], offerings).length === 0);
  if (alone) {
    return `No offering meets the requirement ${describeRequirement(alone)}. ${valuesOf(alone, offerings, 'The offerings')}`;
  }
  const last = requirements.findIndex(
    (_, at) => meeting(requirements.slice(0, at + 1), offerings).length === 0,
  );
  const blamed = requirements[last];
  if (!blamed) return undefined;
  // Of the requirements before it, only those that it conflicts with are named.
  let others = requirements.slice(0, last);
  for (const one of others) {
    const rest = others.filter((other) => other !== one);
    if (meeting([...rest, blamed], offerings).length === 0) others = rest;
  }
  return (
    `No offering meets the requirement ${describeRequirement(blamed)} together with ` +
    `${others.map(describeRequirement).join(' and ')}. ` +
    valuesOf(blamed, meeting(others, offerings), 'The offerings that remain')
  );
}

function valuesOf({ key }: Requirement, offerings: Offering[], subject: string): string {
  const values = [...new Set(offerings.flatMap((one) => labelsOf(one)[key] ?? []))];
  if (values.length === 0) return `${subject} do not have that label.`;
  values.sort((first, second) => first.localeCompare(second, 'en', { numeric: true }));
  const more = values.length > MOST_VALUES_SHOWN ? ' and more' : '';
  return `${subject} have ${values.slice(0, MOST_VALUES_SHOWN).join(', ')}${more}.`;
}

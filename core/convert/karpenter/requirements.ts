// Turns the requirements of a NodePool, on the labels of any of Karpenter's providers, into ours.
import { uniqBy } from '../../collections.js';
import { describeRequirement } from '../../fleet/requirements.js';
import { pausedFor, type DraftSpec, type Requirement } from '../draft.js';
import type { Fields } from '../fields.js';
import { Key, oneOf } from '../labels.js';
import { isOnGcpName, machinesMeeting } from './gcp-names.js';
import { impliedBy, needsNeuron } from './other-clouds.js';
import { readRequirement } from './read-requirement.js';

export const CAPACITY_TYPE = 'karpenter.sh/capacity-type';
const GCP = 'karpenter.k8s.gcp';
const MIB_A_GIB = 1024;
const GOOGLE_PLACE = /^[a-z]+-[a-z]+\d+(-[a-z])?$/;
const GOOGLE_MACHINE = /^[a-z][a-z0-9]*(-[a-z0-9]+)+$/;

/** The labels that mean the same as one of ours, with the same values. */
const SAME_MEANING: [theirs: RegExp, ours: string][] = [
  [/^(beta\.)?kubernetes\.io\/arch$/, Key.arch],
  [/^(beta\.)?kubernetes\.io\/os$/, Key.os],
  [/^(topology\.(kubernetes|gke)|failure-domain\.beta\.kubernetes)\.io\/zone$/, Key.zone],
  [/^(topology|failure-domain\.beta)\.kubernetes\.io\/region$/, Key.region],
  [/^(node|beta)\.kubernetes\.io\/instance-type$/, Key.machineType],
  [/^(karpenter\.k8s\.gcp\/instance|cloud\.google\.com\/machine)-family$/, Key.family],
  [/^(karpenter\.k8s\.gcp\/instance-gpu-name|cloud\.google\.com\/gke-accelerator)$/, Key.gpu],
  [/^(karpenter|eks)\..*\/(instance|sku)-cpu$/, Key.cpu],
  [/^(karpenter|eks)\..*\/(instance|sku)-gpu-count$/, Key.gpuCount],
];
const MEMORY_IN_MIB = /^(karpenter|eks)\..*\/(instance|sku)-memory$/;
/** A label of one of these domains describes the machine. Any other is the user's own. */
const CLOUD_LABEL =
  /^(karpenter\.[a-z0-9.]+|eks\.amazonaws\.com|kubernetes\.azure\.com|topology\.[a-z0-9.]+|cloud\.google\.com|[a-z.-]+\.gke\.io|((node|beta)\.)?(kubernetes|k8s)\.io)\//;

/** What the requirements of one NodePool come to. */
export class Requirements {
  /** The user's own labels, each with the values that a pod may choose from. */
  readonly choices = new Map<string, string[]>();
  private readonly kept: Requirement[] = [];
  private readonly onGcpName: Requirement[] = [];
  private readonly aliases: Record<string, string> = { [CAPACITY_TYPE]: Key.capacityType };
  private capacityTypes?: string[];
  private pause: Partial<DraftSpec> = {};

  constructor(private readonly pool: Fields) {}

  /** Karpenter reads a label of a machine in a NodePool's template as a requirement. */
  static describesMachine(key: string): boolean {
    return key === CAPACITY_TYPE || SAME_MEANING.some(([pattern]) => pattern.test(key));
  }

  read(item: Fields): void {
    const requirement = readRequirement(item);
    if (needsNeuron(requirement))
      this.pause = pausedFor(
        item,
        'values',
        'the machines would have no Inferentia or Trainium chips',
      );
    else if (requirement.key === CAPACITY_TYPE) this.limitCapacityTypes(requirement, item);
    else this.add(requirement);
  }

  add(requirement: Requirement): void {
    const { key } = requirement;
    const ours = SAME_MEANING.find(([pattern]) => pattern.test(key))?.[1];
    if (key === CAPACITY_TYPE) this.limitCapacityTypes(requirement, this.pool);
    else if (ours) this.addAs(ours, requirement);
    else if (MEMORY_IN_MIB.test(key)) this.kept.push(inGib(requirement));
    else if (key.startsWith('disk-type.gke.io/')) this.kept.push(requirement);
    else if (isOnGcpName(requirement)) this.addOnGcpName(requirement);
    else if (CLOUD_LABEL.test(key)) this.approximate(requirement);
    else this.addOwnLabel(requirement);
  }

  /** For a default of Karpenter's, which holds only where the NodePool is silent. */
  addUnlessSet(key: string, value: string): void {
    const isSet =
      key === CAPACITY_TYPE ? this.capacityTypes : this.kept.some((one) => one.key === key);
    if (!isSet) this.add(oneOf(key, [value]));
  }

  /** Pods may select on the labels of the GCP provider even where the NodePool does not name them. */
  aliasGcpLabels(): void {
    this.aliases[`${GCP}/instance-family`] = Key.family;
    this.aliases[`${GCP}/instance-cpu`] = Key.cpu;
    this.aliases[`${GCP}/instance-gpu-name`] = Key.gpu;
    this.aliases[`${GCP}/instance-gpu-count`] = Key.gpuCount;
  }

  isWindowsOnly(): boolean {
    return this.kept.some(
      ({ key, operator, values }) =>
        key === Key.os && operator === 'In' && String(values) === 'windows',
    );
  }

  toSpec(): Partial<DraftSpec> {
    if (!this.capacityTypes) {
      this.pool.note(
        `it names no ${CAPACITY_TYPE}, so the group buys Spot first, as Karpenter does.`,
      );
    }
    const types = this.capacityTypes ?? ['spot', 'on-demand'];
    const listed = this.onGcpName.length > 0 ? machinesMeeting(this.onGcpName, this.kept) : [];
    const all = [oneOf(Key.capacityType, types), ...this.kept, ...listed];
    return {
      ...this.pause,
      requirements: uniqBy(all, describeRequirement),
      // Karpenter has no limit on the share of Spot, and ours is 80% by default.
      ...(types.length > 1 && { spotConfig: { enabled: true, maxSpotPercentage: 100 } }),
      labelAliases: this.aliases,
    };
  }

  private limitCapacityTypes({ operator, values = [] }: Requirement, from: Fields): void {
    const unknown = values.find((type) => !['spot', 'on-demand', 'reserved'].includes(type));
    if (unknown !== undefined)
      from.fail([], `has the capacity type "${unknown}"; use spot, on-demand or reserved`);
    const allows = (type: string): boolean =>
      operator === 'Exists' || values.includes(type) === (operator === 'In');
    const left = (this.capacityTypes ?? ['spot', 'on-demand']).filter(allows);
    this.capacityTypes = left.length > 0 ? left : ['on-demand'];
    if (left.length === 0) {
      this.pause = pausedFor(
        from,
        'values',
        'the group would buy on demand, outside any reservation',
      );
    } else if (operator === 'In' && values.includes('reserved')) {
      this.pool.note('the capacity type reserved has no counterpart, so it is left out.');
    }
  }

  private addAs(ours: string, requirement: Requirement): void {
    const { key, operator, values = [] } = requirement;
    const isPlace = ours === Key.zone || ours === Key.region;
    const pattern = isPlace ? GOOGLE_PLACE : ours === Key.machineType ? GOOGLE_MACHINE : /^/;
    if (values.length > 0 && !values.some((value) => pattern.test(value)))
      return this.approximate(requirement);
    this.kept.push({ ...requirement, key: ours });
    if (/^(karpenter|eks)\./.test(key)) this.aliases[key] = ours;
    if (operator === 'In' && values.includes('arm64')) {
      this.pool.note(
        'GKE taints Arm nodes, so they take only pods that tolerate kubernetes.io/arch.',
      );
    }
  }

  private addOnGcpName(requirement: Requirement): void {
    this.onGcpName.push(requirement);
    this.explain(requirement, "becomes a list of today's machines that meet it", true);
  }

  private approximate(requirement: Requirement): void {
    const implied = requirement.key.startsWith(GCP) ? [] : impliedBy(requirement);
    this.kept.push(...implied);
    const isKept = implied.length > 0;
    const outcome = isKept
      ? `kept only as ${implied.map(describeRequirement).join(' and ')}`
      : 'left out';
    this.explain(requirement, `has no counterpart, and is ${outcome}`, isKept);
  }

  /** With one value, every node of the NodePool had the label, and pods may well select on it. */
  private explain(requirement: Requirement, outcome: string, isKept: boolean): void {
    const { key, operator, values = [] } = requirement;
    const isLabel =
      isKept && operator === 'In' && values.length === 1 && !key.includes('kubernetes.io/');
    if (isLabel) this.choices.set(key, values);
    const forPods = isLabel ? 'Nodes still get that label.' : 'Pods must not select on it.';
    this.pool.note(`the requirement ${describeRequirement(requirement)} ${outcome}. ${forPods}`);
  }

  private addOwnLabel(requirement: Requirement): void {
    const { key, operator, values = [] } = requirement;
    if (operator === 'In') {
      this.choices.set(key, [...new Set(values)]);
    } else if (operator !== 'DoesNotExist') {
      this.pool.note(
        `the requirement ${describeRequirement(requirement)} lets pods choose a label's value, which a group cannot do. Make a copy of the group for each value, with that label.`,
      );
    }
  }
}

/** A bound is rounded so that it allows the same whole numbers of GiB as before. */
function inGib({ operator, values }: Requirement): Requirement {
  const round = operator === 'Lt' ? Math.ceil : Math.floor;
  const gib = values?.map((mib) => String(round(Number(mib) / MIB_A_GIB)));
  return { key: Key.memoryGib, operator, values: gib };
}

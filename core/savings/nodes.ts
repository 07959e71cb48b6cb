// What each Node of a cluster is and costs, by its own labels.
import type { ProviderModule } from '../../providers/provider.js';
import { moduleFor, PROVIDERS, type BuiltInPrices } from '../../providers/registry.js';
import { API_GROUP, Label } from '../api/names.js';
import type { NodeGroupSpec } from '../api/node-group.js';
import type { Taint } from '../api/object.js';
import { ensure } from '../collections.js';
import type { Group } from '../fleet/group.js';
import { answersTo, type Offering } from '../fleet/offering.js';
import { isSpot, offeringFinder } from '../manifests/node-offering.js';
import { sizeOfWorker } from '../migration/adopted-size.js';
import type { Node } from '../scheduling/node.js';
import { MIB } from '../scheduling/quantity.js';
import { formatTaint, isStartupTaint } from '../scheduling/taints.js';
import { counted } from '../text.js';

/** The user's list of offerings, or else each provider's built-in prices. */
export interface PriceLists {
  listed?: Offering[];
  builtIn?: BuiltInPrices;
}

export interface PricedNode {
  node: Node;
  provider: ProviderModule;
  /** Set where the provider has pools. It is then the offering's id too. */
  pool?: string;
  offering: Offering;
}

/** Kubernetes and autoscalers set these taints for a while, so a new node would not have them. */
const PASSING_TAINT =
  /^node\.kubernetes\.io\/(?!os$)|ClusterAutoscaler$|^karpenter\.sh\/disrupt|\/impending-node-termination$/;

/** Returns a function that prices a Node, if it can. A group's spec supplies the user's discounts. */
export function nodePricer({
  listed,
  builtIn,
}: PriceLists): (node: Node, spec?: NodeGroupSpec) => PricedNode | undefined {
  const finders = new Map<ProviderModule, (node: Node) => Offering | undefined>();
  return (node, spec) => {
    const provider = providerOf(node, builtIn);
    const offering = listed
      ? ensure(finders, provider, () => finderIn(listed, provider))(node)
      : builtIn?.get(provider)?.offeringOfNode(node, spec);
    if (!offering) return undefined;
    if (!provider.admission) return { node, provider, offering };
    const pool = node.labels[provider.admission.nodeLabel] ?? offering.id;
    const machineType = node.labels[Label.instanceType] ?? offering.machineType ?? offering.id;
    return { node, provider, pool, offering: { ...offering, id: pool, machineType } };
  };
}

function providerOf(node: Node, builtIn?: BuiltInPrices): ProviderModule {
  const owns = (provider: ProviderModule): boolean => {
    const { admission, providerIdPrefix: prefix } = provider;
    if (admission && admission.nodeLabel in node.labels) return true;
    if (node.providerId) return prefix !== undefined && node.providerId.startsWith(prefix);
    return builtIn?.get(provider)?.offeringOfNode(node) !== undefined;
  };
  return PROVIDERS.find(owns) ?? moduleFor({});
}

function finderIn(
  catalogue: Offering[],
  provider: ProviderModule,
): (node: Node) => Offering | undefined {
  const own = provider.starter?.locationOf([]);
  const group: Group = {
    key: '',
    spec: { minNodes: 0, maxNodes: 1, ...own },
    status: {},
    catalogue,
  };
  const find = offeringFinder(group);
  return (node) => {
    const { labels } = node;
    const found = find(labels);
    // Some providers do not label a node with its size, so its capacity has to tell.
    if (!found && !provider.admission && !labels[Label.instanceType]) {
      const { id } = sizeOfWorker(group, node);
      return catalogue.find((offering) => offering.id === id);
    }
    const name = labels[Label.offering] ?? labels[provider.admission?.nodeLabel ?? ''];
    if (found && name && answersTo(found, name))
      return { ...found, ...(isSpot(labels) && { spot: true }) };
    // A Spot machine costs a fraction of its on-demand twin, so neither price stands in for the other.
    return Boolean(found?.spot) === isSpot(labels) ? found : undefined;
  };
}

/** Its machine type, or its capacity if no label gives the type. */
export function describeSize({ labels, capacity }: Node): string {
  const cores = counted(Math.round((capacity.cpu ?? 0) / 1000), 'CPU');
  const memory = ((capacity.memory ?? 0) / (1024 * MIB)).toFixed(1);
  const size = labels[Label.instanceType] ?? `${cores} with ${memory} GiB`;
  return isSpot(labels) ? `${size} (Spot)` : size;
}

/** The taints that a new node like this one would have too. */
export function lastingTaints({ taints }: Node): Taint[] {
  return taints.filter(
    (taint) =>
      !PASSING_TAINT.test(taint.key) &&
      !taint.key.startsWith(`${API_GROUP}/`) &&
      !isStartupTaint(taint),
  );
}

/** The labels that all of the nodes have, with the same value. */
export function sharedLabels([first, ...others]: Node[]): [string, string][] {
  return Object.entries(first?.labels ?? {}).filter(
    ([key, value]) => key !== Label.hostname && others.every(({ labels }) => labels[key] === value),
  );
}

/** The lasting taints that all of the nodes have. */
export function sharedTaints([first, ...others]: Node[]): Taint[] {
  return (first ? lastingTaints(first) : []).filter((taint) =>
    others.every(({ taints }) => taints.map(formatTaint).includes(formatTaint(taint))),
  );
}

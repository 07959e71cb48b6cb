// Which NodeGroup would adopt which of a cluster's nodes.
import { moduleFor } from '../../providers/registry.js';
import { Label } from '../api/names.js';
import { groupBy, maxBy } from '../collections.js';
import { allowsOnlySpot } from '../fleet/requirements.js';
import { hasLabels } from '../scheduling/selectors.js';
import { formatTaint } from '../scheduling/taints.js';
import { nodeSetsOf, type NodeSet } from './marks.js';
import type { PricedNode } from './nodes.js';
import { MOST_NODES_IN_A_GROUP, type GroupManifest } from './starter-groups.js';

export interface Adoption {
  manifest: GroupManifest;
  pools: string[];
  members: PricedNode[];
}

/** One for each group. A node that suits no group is in none of them. */
export function adoptionsOf(manifests: GroupManifest[], priced: PricedNode[]): Adoption[] {
  const byGroup = groupBy(nodeSetsOf(priced), (set) => groupFor(set, manifests));
  return manifests.map((manifest) => {
    const sets = byGroup.get(manifest) ?? [];
    return {
      manifest,
      pools: sets.flatMap(({ pool }) => pool ?? []).sort(),
      members: sets.flatMap(({ members }) => members).slice(0, MOST_NODES_IN_A_GROUP),
    };
  });
}

/** The group that has the nodes or names their pool, or else the one that suits them best. */
function groupFor(set: NodeSet, manifests: GroupManifest[]): GroupManifest | undefined {
  const { provider, pool, members } = set;
  const own = manifests.filter(({ spec }) => moduleFor(spec) === provider);
  const poolsOf = ({ spec }: GroupManifest): string[] => provider.poolsNamedBy?.(spec) ?? [];
  const suitable = own.filter((group) => poolsOf(group).length === 0 && suits(group, set));
  return (
    own.find((group) => isMember(members[0]!, group)) ??
    own.find((group) => pool && poolsOf(group).includes(pool)) ??
    maxBy(suitable, ({ spec }) => Object.keys(spec.labels ?? {}).length + gpusOf(spec).length)
  );
}

export function isMember({ node }: PricedNode, { metadata }: GroupManifest): boolean {
  return node.labels[Label.nodeGroup] === metadata.name;
}

/** The GPU models that the group asks for. */
function gpusOf(spec: GroupManifest['spec']): string[] {
  const key = moduleFor(spec).starter?.gpuLabel;
  const named = spec.requirements?.find((one) => one.key === key && one.operator === 'In');
  return named?.values ?? [];
}

function suits({ spec }: GroupManifest, { labels, taints, spot, gpu }: NodeSet): boolean {
  const gpus = gpusOf(spec);
  const [wanted, present] = [spec.taints ?? [], taints].map((all) =>
    all.map(formatTaint).sort().join(),
  );
  return (
    wanted === present &&
    hasLabels(labels, spec.labels) &&
    (gpus.length === 0 || gpus.includes(gpu?.value ?? '')) &&
    allowsOnlySpot(spec.requirements) === spot
  );
}

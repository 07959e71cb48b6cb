// What a cluster costs now, and what its pods would cost once the autoscaler had settled.
import { keyOf } from '../api/names.js';
import { copyOf } from '../collections.js';
import { UserError } from '../errors.js';
import { allowedOfferings, type Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import { toCents } from '../fleet/offering.js';
import { priceSourcesOf, withAges, type PricesUsed } from '../fleet/price-sources.js';
import type { World } from '../forecast/cluster-forecast.js';
import { Notes } from '../manifests/notes.js';
import type { Cluster } from '../scheduling/cluster.js';
import { isControlPlane } from '../scheduling/node.js';
import {
  billOf,
  machineCounts,
  totalOf,
  type Bill,
  type MachineCounts,
  type Size,
} from './bill.js';
import { adoptionsOf, isMember, type Adoption } from './adoptions.js';
import { noteCaveats } from './caveats.js';
import { withImpliedDaemonSets } from './daemon-sets.js';
import { fleetOf, type Setting } from './fleet.js';
import { describeSize, nodePricer, type PricedNode, type PriceLists } from './nodes.js';
import { obstaclesOf, type Obstacle } from './obstacles.js';
import { afterPurchases, roughSaving, settle } from './settle.js';
import { starterGroups, type GroupManifest } from './starter-groups.js';

export interface SavingsInput {
  cluster: Cluster;
  prices: PriceLists;
  /** The user's own. With none, some are proposed. */
  nodeGroups: GroupManifest[];
  now: number;
  /** Gets the share of the work that is done, from 0 to 1. */
  onProgress?: (share: number) => void;
}

export interface Savings extends Bill {
  /** `withSpot` is set only where Spot machines would lower `after` further. */
  monthlyCost: { now: number; after: number; withSpot?: number };
  unpriced: string[];
  /** What a list of offerings would need in order to price those nodes. */
  unpricedSizes: string[];
  machines: MachineCounts[];
  blockers: Obstacle[];
  nodeGroups: GroupManifest[];
  /** What each of those groups would take over. */
  adoptions: { nodeGroup: string; pools: string[]; nodes: string[] }[];
  prices: PricesUsed[];
  notes: string[];
}

/** The share of the work that comes before the look at Spot. */
const BEFORE_SPOT = 0.9;

export function estimateSavings(input: SavingsInput): Savings {
  const { prices, now, onProgress = () => {} } = input;
  if (input.cluster.nodes.length === 0) throw new UserError('There are no Nodes to price.');
  const cluster = withImpliedDaemonSets(input.cluster);
  const { adoptions, unmanaged } = dividedNodes({ ...input, cluster });
  const priced = [...adoptions.flatMap(({ members }) => members), ...unmanaged];
  const isPriced = new Set(priced.map(({ node }) => node));
  // Room on a node of unknown price would look free, so such a node keeps its pods and gets no more.
  const nodes = cluster.nodes.map((node) =>
    isPriced.has(node) ? node : copyOf(node, { unschedulable: true }),
  );
  const setting = { cluster: { ...cluster, nodes }, prices, notes: new Notes(), now };

  const start = { cluster: setting.cluster, fleet: fleetOf(adoptions, setting), now };
  const grown = afterPurchases(start);
  const settled = settle(grown, (share) => onProgress(share * BEFORE_SPOT));
  const onSpot = askingForSpot(settled.world, adoptions, setting);
  const onSpotProgress = (share: number): void =>
    onProgress(BEFORE_SPOT + share * (1 - BEFORE_SPOT));
  const spotSaving = onSpot ? roughSaving(onSpot, onSpotProgress) : 0;

  const sizesIn = ({ fleet }: World): Size[] => [
    ...unmanaged.map(({ offering }) => offering),
    ...fleet.machines.map(sizeOf),
  ];
  const costOf = (world: World): number => totalOf(sizesIn(world));
  const after = costOf(settled.world);
  const withSpot = toCents(after - spotSaving);
  const monthlyCost = { now: costOf(start), after, ...(withSpot < after && { withSpot }) };
  const purchases = toCents(costOf(grown) - monthlyCost.now);
  noteCaveats(setting.notes, { start, settled, unmanaged, monthlyCost, purchases });
  const unpriced = cluster.nodes.filter((node) => !isPriced.has(node));
  return {
    monthlyCost,
    ...billOf(priced, cluster.pods),
    unpriced: unpriced.map(({ name }) => name),
    unpricedSizes: [...new Set(unpriced.map(describeSize))].sort(),
    machines: machineCounts(sizesIn(start), sizesIn(settled.world)),
    blockers: obstaclesOf(settled),
    nodeGroups: adoptions.map(({ manifest }) => manifest),
    adoptions: adoptions.map(({ manifest, pools, members }) => {
      const toAdopt = members.filter((one) => !isMember(one, manifest));
      return {
        nodeGroup: keyOf(manifest.metadata),
        pools: pools.filter((pool) => toAdopt.some((one) => one.pool === pool)),
        nodes: toAdopt.map(({ node }) => node.name),
      };
    }),
    prices: withAges(priceSourcesOf(priced.map(({ offering }) => offering)), now),
    notes: setting.notes.list(),
  };
}

/** The nodes that have a price, by the group that would adopt them. */
function dividedNodes(input: SavingsInput): { adoptions: Adoption[]; unmanaged: PricedNode[] } {
  const { cluster, prices, nodeGroups: given } = input;
  const price = nodePricer(prices);
  // A group that the user gave may state a price that we lack, and discounts for its own nodes.
  const priced = cluster.nodes.flatMap(
    (node) => price(node) ?? given.map(({ spec }) => price(node, spec)).find(Boolean) ?? [],
  );
  const workers = priced.filter(({ node }) => !isControlPlane(node));
  const groups = given.length > 0 ? given : starterGroups(workers, cluster, Boolean(prices.listed));
  const adoptions = adoptionsOf(groups, workers).map(({ manifest, pools, members }) => {
    return {
      manifest,
      pools,
      members: members.map((one) => price(one.node, manifest.spec) ?? one),
    };
  });
  const adopted = new Set(adoptions.flatMap(({ members }) => members.map(({ node }) => node)));
  return { adoptions, unmanaged: priced.filter(({ node }) => !adopted.has(node)) };
}

function sizeOf({ offering: id, monthlyPrice, grant }: Machine): Size {
  return { id, monthlyPrice, machineType: grant?.machineType, spot: grant?.spot };
}

/** The world once its groups ask for Spot. Undefined if that would put nothing more on sale. */
function askingForSpot(world: World, adoptions: Adoption[], setting: Setting): World | undefined {
  const asking = adoptions.map(({ manifest, ...adoption }) => {
    const spec = { spotConfig: { maxSpotPercentage: 100 }, ...manifest.spec };
    return { ...adoption, manifest: { ...manifest, spec } };
  });
  const { groups } = fleetOf(asking, setting);
  const choices = (all: Group[]): number => all.flatMap(allowedOfferings).length;
  if (choices(groups) === choices(world.fleet.groups)) return undefined;
  return { ...world, fleet: { ...world.fleet, groups } };
}

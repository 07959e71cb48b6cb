// What one group can buy on GKE. For a group that names no pools, that includes pools yet to be made.
import { minBy, sortBy } from '../../../../core/collections.js';
import type { BuyingGroup } from '../../../../core/fleet/group.js';
import type { Offering } from '../../../../core/fleet/offering.js';
import type { Catalogue, CreatedPool, Unavailable } from '../../../../core/fleet/provider.js';
import { meeting } from '../../../../core/fleet/requirements.js';
import { HOUR, parseDuration } from '../../../../core/time.js';
import type { NodePool } from '../api.js';
import { offeringsOf, toCatalogue, type ClusterFacts } from '../offerings.js';
import { priceOfPool, type Price } from '../prices.js';
import { ownerOf } from './identity.js';
import { MOST_POOLS, PoolPlanner, type PlannedPool } from './planner.js';
import type { PoolRequest } from './request.js';
import { shapeOf, type Shape } from './shapes.js';

interface Context {
  group: BuyingGroup;
  facts: ClusterFacts;
  planner: PoolPlanner;
  predict: typeof offeringsOf;
}

interface Candidate {
  shape: Shape;
  /** One for each zone. */
  offerings: Offering[];
}

const EMPTY_FOR = HOUR;

/**
 * It needs no credentials: `facts` may come from the built-in table, and have no pools.
 *
 * @param predict Most of the time goes into this, so a caller may pass one that remembers.
 */
export function catalogueOf(
  group: BuyingGroup,
  facts: ClusterFacts,
  predict = offeringsOf,
): Catalogue {
  const planner = new PoolPlanner(facts, group);
  const gke = group.spec.gke!;
  const deleteAfter = parseDuration(gke.deleteEmptyPoolsAfter ?? '') ?? EMPTY_FOR;
  const ownPools = { created: createdPoolsIn(facts), deleteAfter };
  const listed = { ...toCatalogue(gke, facts), ownPools };
  if (!planner.createsPools) return listed;
  const context = { group, facts, planner, predict };
  const offerings = ownOfferings(listed.offerings, context);
  return { ...listed, offerings, unavailable: troublesOf(listed, offerings, context) };
}

/** The pool that an offering of the group's catalogue stands for, if it has yet to be created. */
export function plannedPoolOf(
  name: string,
  group: BuyingGroup,
  facts: ClusterFacts,
): PlannedPool | undefined {
  const planner = new PoolPlanner(facts, group);
  if (!planner.createsPools || planner.obstacle()) return undefined;
  const shape = planner.shapes({ narrowed: true }).find((one) => planner.nameOf(one) === name);
  if (!shape) return undefined;
  const offerings = offeringsFor(shape, { group, facts, planner, predict: offeringsOf });
  const zones = meeting(planner.requirements, offerings)
    .map(({ zone }) => zone!)
    .filter((zone) => planner.lacksPool(shape, zone));
  return zones.length > 0 ? planner.plan(shape, zones) : undefined;
}

/** Every pool that exists, and then those that the group could create. */
function ownOfferings(listed: Offering[], context: Context): Offering[] {
  const { group, facts, planner } = context;
  const candidates = candidatesOf(context);
  // Whatever the requirements leave with the fewest surprises is the group's usual choice.
  const fewest =
    minBy(
      candidates.map(({ shape }) => planner.surprisesOf(shape)),
      Number,
    ) ?? 0;
  const asOwn = (offerings: Offering[], shape: Shape, fields?: Partial<Offering>): Offering[] => {
    const surprises = planner.surprisesOf(shape) - fewest;
    const aliases = shape.gpus ? undefined : [shape.type.name];
    const own = {
      aliases,
      ownPool: true,
      ...(surprises > 0 && { onlyIfNeeded: surprises }),
      ...fields,
    };
    return offerings.map((offering) => ({ ...offering, ...own }));
  };
  const existing = facts.pools.flatMap((pool) => {
    const offerings = listed.filter(({ id }) => id === pool.name);
    const type = facts.machineTypes.find(({ name }) => name === pool.config.machineType);
    if (type && planner.isCurrent(pool, type)) {
      const shape = shapeOf(pool, type);
      return asOwn(
        pool.status === 'PROVISIONING' ? predicted(pool, shape, context) : offerings,
        shape,
      );
    }
    return isAdopted(pool.name, group)
      ? offerings
      : offerings.map((one) => ({ ...one, onlyIfNamed: true }));
  });
  const planned = (planner.obstacle() ? [] : candidates).flatMap(({ shape, offerings }) => {
    const missing = offerings.filter(({ zone }) => planner.lacksPool(shape, zone!));
    return asOwn(missing, shape, { needsPool: true });
  });
  return [...existing, ...sortBy(planned, [(one) => one.onlyIfNeeded ?? 0, 'monthlyPrice'])];
}

/** Single types and zones that are skipped concern the group only if it has nothing else to buy. */
function troublesOf(listed: Catalogue, offerings: Offering[], context: Context): Unavailable[] {
  const { group, facts, planner } = context;
  const obstacle = planner.obstacle();
  const hasNothing = offerings.every(({ onlyIfNamed }) => onlyIfNamed);
  const general = obstacle ? [obstacle] : hasNothing ? planner.refusals() : [];
  general.push(...whyNoneIsMade(offerings, context));
  const broken = facts.pools.filter(
    (pool) => pool.status === 'ERROR' && ownerOf(pool, facts.installation) === group.key,
  );
  return [...general, ...(listed.unavailable ?? [])].map((one) => {
    const isOurs = isAdopted(one.id, group) || broken.some(({ name }) => name === one.id);
    return general.includes(one) || isOurs ? { ...one, concernsGroup: true } : one;
  });
}

/** Where Google sells what the requirements ask for, they are not to blame that the group has nothing. */
function whyNoneIsMade(offerings: Offering[], context: Context): Unavailable[] {
  const { group, planner } = context;
  const meets = (some: Offering[]): boolean => meeting(planner.requirements, some).length > 0;
  if (meets(offerings.filter(({ onlyIfNamed }) => !onlyIfNamed))) return [];
  const asked = planner.shapesOnSale({ narrowed: true }).filter((shape) => {
    const { request } = planner.plan(shape, planner.zones);
    return meets(predicted(request, shape, context, { monthlyPrice: 0, priceSources: [] }));
  });
  const because = (reason: string, { type }: Shape, words: string): Unavailable[] => {
    const message = `NodeGroup ${group.key} can create no pool that meets its requirements: ${type.name} ${words}.`;
    return [{ id: '', reason, message }];
  };
  const possible = asked.filter((shape) => !planner.whyNotMade(shape));
  if (possible.some((shape) => offeringsFor(shape, context).length > 0)) return [];
  if (possible[0]) {
    const words = "has no known price. Google's catalog may have it, or give it in spec.gke.prices";
    return because('PriceUnknown', possible[0], words);
  }
  return asked[0] ? because('RequirementsUnmet', asked[0], planner.whyNotMade(asked[0])!) : [];
}

/**
 * Those that meet the requirements, since the planner gets a copy of the catalogue for every
 * decision. If none does, all are listed, so that the requirement to blame can be found.
 */
function candidatesOf(context: Context): Candidate[] {
  const { planner } = context;
  const list = (narrowed: boolean): Candidate[] =>
    planner.shapes({ narrowed }).flatMap((shape) => {
      const all = offeringsFor(shape, context);
      const offerings = narrowed ? meeting(planner.requirements, all) : all;
      return offerings.length > 0 ? { shape, offerings } : [];
    });
  const narrowed = list(true);
  return narrowed.length > 0 ? narrowed : list(false);
}

function offeringsFor(shape: Shape, context: Context): Offering[] {
  const { planner } = context;
  return predicted(planner.plan(shape, planner.zones).request, shape, context);
}

/** The offerings of a pool as it will be once it runs. There are none if its price is not known. */
function predicted(
  request: PoolRequest,
  { type }: Shape,
  context: Context,
  assumed?: Price,
): Offering[] {
  const { features, prices, newPools, pools } = context.facts;
  const pool: NodePool = {
    maxPodsConstraint: newPools?.maxPodsConstraint,
    version: newPools?.version || (pools[0]?.version ?? ''),
    etag: '',
    instanceGroupUrls: [],
    conditions: [],
    ...request,
    status: 'RUNNING',
  };
  const price = assumed ?? priceOfPool(pool, type, prices, context.group.spec.gke?.prices);
  return price ? context.predict({ pool, type, features }, price, request.locations) : [];
}

function createdPoolsIn({ pools, installation }: ClusterFacts): CreatedPool[] {
  return pools.flatMap((pool) => {
    const group = ownerOf(pool, installation);
    const isInTheWay = pool.status === 'ERROR' || pools.length >= MOST_POOLS;
    return group ? { name: pool.name, group, isInTheWay } : [];
  });
}

function isAdopted(pool: string, { spec }: BuyingGroup): boolean {
  return spec.gke?.adoptedPools?.some(({ name }) => name === pool) ?? false;
}

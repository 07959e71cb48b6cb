// What one group can buy on GKE. For a group that names no pools, that includes pools yet to be made.
import { minBy, sortBy } from '../../../../core/collections.js';
import type { BuyingGroup } from '../../../../core/fleet/group.js';
import type { Offering } from '../../../../core/fleet/offering.js';
import type { Catalogue, CreatedPool } from '../../../../core/fleet/provider.js';
import { meeting } from '../../../../core/fleet/requirements.js';
import { HOUR, parseDuration } from '../../../../core/time.js';
import type { NodePool } from '../api.js';
import { offeringsOf, toCatalogue, type ClusterFacts } from '../offerings.js';
import { priceOfPool } from '../prices.js';
import { ownerOf } from './identity.js';
import { MOST_POOLS, PoolPlanner, type PlannedPool } from './planner.js';
import type { PoolRequest } from './request.js';
import { shapeOf, type Shape } from './shapes.js';

interface Candidate {
  shape: Shape;
  surprises: number;
  /** One for each zone. */
  offerings: Offering[];
}

const EMPTY_FOR = HOUR;

/** It needs no credentials: `facts` may come from the built-in table, and have no pools. */
export function catalogueOf(group: BuyingGroup, facts: ClusterFacts): Catalogue {
  const planner = new PoolPlanner(facts, group);
  const gke = group.spec.gke!;
  const deleteAfter = parseDuration(gke.deleteEmptyPoolsAfter ?? '') ?? EMPTY_FOR;
  const ownPools = { created: createdPoolsIn(facts), deleteAfter };
  const listed = { ...toCatalogue(gke, facts), ownPools };
  if (!planner.createsPools) return listed;

  const candidates = candidatesOf(planner, group, facts);
  // Whatever the requirements leave with the fewest surprises is the group's usual choice.
  const fewest = minBy(candidates, ({ surprises }) => surprises)?.surprises ?? 0;
  const describe = (offering: Offering, shape: Shape): Offering => {
    const surprises = planner.surprisesOf(shape) - fewest;
    const aliases = shape.gpus ? undefined : [shape.type.name];
    return {
      ...offering,
      aliases,
      ownPool: true,
      ...(surprises > 0 && { onlyIfNeeded: surprises }),
    };
  };
  const adopted = new Set(gke.adoptedPools?.map(({ name }) => name));
  const existing = facts.pools.flatMap((pool) => {
    const offerings = listed.offerings.filter(({ id }) => id === pool.name);
    const type = facts.machineTypes.find(({ name }) => name === pool.config.machineType);
    if (!type || !planner.isCurrent(pool, type)) {
      return adopted.has(pool.name) ? offerings : offerings.map(onlyIfNamed);
    }
    const shape = shapeOf(pool, type);
    const own = pool.status === 'PROVISIONING' ? predicted(pool, shape, group, facts) : offerings;
    return own.map((offering) => describe(offering, shape));
  });
  const obstacle = planner.obstacle();
  const planned = (obstacle ? [] : candidates).flatMap(({ shape, offerings }) =>
    offerings
      .filter(({ zone }) => planner.lacksPool(shape, zone!))
      .map((offering) => ({ ...describe(offering, shape), needsPool: true })),
  );
  const offerings = [
    ...existing,
    ...sortBy(planned, [(one) => one.onlyIfNeeded ?? 0, 'monthlyPrice']),
  ];

  const isOurs = (id: string): boolean =>
    adopted.has(id) ||
    facts.pools.some(
      (pool) =>
        pool.name === id &&
        pool.status === 'ERROR' &&
        ownerOf(pool, facts.installation) === group.key,
    );
  const hasNothing = planned.length === 0 && existing.every((offering) => offering.onlyIfNamed);
  const troubles = obstacle ? [obstacle] : hasNothing ? planner.refusals() : [];
  const unavailable = [...troubles, ...(listed.unavailable ?? [])].map((one) =>
    troubles.includes(one) || isOurs(one.id) ? { ...one, concernsGroup: true } : one,
  );
  return { ...listed, offerings, unavailable };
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
  const zones = meeting(planner.requirements, offeringsFor(shape, planner, group, facts))
    .map(({ zone }) => zone!)
    .filter((zone) => planner.lacksPool(shape, zone));
  return zones.length > 0 ? planner.plan(shape, zones) : undefined;
}

/**
 * Those that meet the requirements, since the planner gets a copy of the catalogue for every
 * decision. If none does, all are listed, so that the requirement to blame can be found.
 */
function candidatesOf(planner: PoolPlanner, group: BuyingGroup, facts: ClusterFacts): Candidate[] {
  const list = (narrowed: boolean): Candidate[] =>
    planner.shapes({ narrowed }).flatMap((shape) => {
      const all = offeringsFor(shape, planner, group, facts);
      const offerings = narrowed ? meeting(planner.requirements, all) : all;
      return offerings.length > 0
        ? { shape, surprises: planner.surprisesOf(shape), offerings }
        : [];
    });
  const narrowed = list(true);
  return narrowed.length > 0 ? narrowed : list(false);
}

function offeringsFor(
  shape: Shape,
  planner: PoolPlanner,
  group: BuyingGroup,
  facts: ClusterFacts,
): Offering[] {
  return predicted(planner.plan(shape, planner.zones).request, shape, group, facts);
}

/** The offerings of a pool as it will be once it runs. There are none if its price is not known. */
function predicted(
  request: PoolRequest,
  { type }: Shape,
  { spec }: BuyingGroup,
  { features, prices, newPools, pools }: ClusterFacts,
): Offering[] {
  const pool: NodePool = {
    maxPodsConstraint: newPools?.maxPodsConstraint,
    version: newPools?.version || (pools[0]?.version ?? ''),
    etag: '',
    instanceGroupUrls: [],
    conditions: [],
    ...request,
    status: 'RUNNING',
  };
  const price = priceOfPool(pool, type, prices, spec.gke?.prices);
  return price ? offeringsOf({ pool, type, features }, price, request.locations) : [];
}

function createdPoolsIn({ pools, installation }: ClusterFacts): CreatedPool[] {
  return pools.flatMap((pool) => {
    const group = ownerOf(pool, installation);
    const isInTheWay = pool.status === 'ERROR' || pools.length >= MOST_POOLS;
    return group ? { name: pool.name, group, isInTheWay } : [];
  });
}

function onlyIfNamed(offering: Offering): Offering {
  return { ...offering, onlyIfNamed: true };
}

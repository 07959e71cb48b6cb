// Which pools a group that names none has, and which it could create.
import type { PoolTemplate } from '../../../../core/api/gke-pool-fields.js';
import { Label } from '../../../../core/api/names.js';
import type { SkippedOffering } from '../../../../core/api/own-pool-fields.js';
import { groupBy } from '../../../../core/collections.js';
import { digest } from '../../../../core/digest.js';
import { revisionOf, sizeChoiceOf, type BuyingGroup } from '../../../../core/fleet/group.js';
import type { Unavailable } from '../../../../core/fleet/provider.js';
import { namesSpot } from '../../../../core/fleet/requirements.js';
import { withSizes } from '../../../../core/groups/resolve.js';
import { sortedJson } from '../../../../core/json.js';
import type { Requirement } from '../../../../core/scheduling/objects.js';
import { meetsAll } from '../../../../core/scheduling/selectors.js';
import type { MachineType, NodePool } from '../api.js';
import { builtInGpusOf } from '../hardware.js';
import { regionOf } from '../locations.js';
import { isSoldIn, machineTypeNamed, machineTypesIn, zonesIn } from '../machine-types.js';
import type { ClusterFacts } from '../offerings.js';
import { defaultsFrom } from './defaults.js';
import { creatorOf, marksOf, ownerOf, poolNameOf, settingsMarkOf, type Owner } from './identity.js';
import { poolRequestOf, type PoolRequest, type Recipe } from './request.js';
import {
  ADDED_GPU_TYPES,
  shapeLabelsOf,
  shapeOf,
  shapesOf,
  surprisesOf,
  whyNotMade,
} from './shapes.js';
import type { Shape } from './shapes.js';

export interface PlannedPool {
  shape: Shape;
  request: PoolRequest;
}

/** GKE's control plane slows with every pool, and its own auto-provisioning slows beyond this many. */
export const MOST_POOLS = 100;
const ZONE_KEYS: string[] = [Label.zone, 'topology.gke.io/zone'];

export class PoolPlanner {
  /** As they hold now, which a rollback may have changed. */
  readonly requirements: Requirement[];
  /** False for a group that buys from the pools that it names. */
  readonly createsPools: boolean;
  /** The cluster's zones, and any other zone of its region that a requirement names. */
  readonly zones: string[];
  private readonly owner: Owner;
  private readonly recipe: Recipe;
  private readonly templateJson: string;
  private readonly preferredType?: string;
  private readonly skipped: SkippedOffering[];
  private readonly retired: Set<string>;
  /** The group's pools that are not being deleted, by the digest of their settings. */
  private readonly existing: Map<string | undefined, NodePool[]>;

  constructor(
    private readonly facts: ClusterFacts,
    private readonly group: BuyingGroup,
  ) {
    const { key, status } = group;
    const spec = withSizes(group.spec, {});
    const choice = sizeChoiceOf({ spec, status });
    const stated = JSON.parse(choice.poolTemplate ?? '{}') as PoolTemplate;
    const taints = [...(stated.taints ?? []), ...(spec.startupTaints ?? [])];
    const template = { ...stated, ...(taints.length > 0 && { taints }) };
    const defaults = defaultsFrom(modelsFor(key, facts), facts.features);
    this.requirements = choice.requirements ?? [];
    this.createsPools = !choice.offeringIDs;
    this.zones = zonesOf(facts, this.valuesOf(ZONE_KEYS));
    this.preferredType = choice.preferredInstanceType;
    this.owner = { installation: facts.installation ?? '', group: key };
    this.recipe = { template, defaults, features: facts.features };
    this.templateJson = sortedJson(template);
    const revision = revisionOf(choice);
    this.skipped = status.skippedOfferings?.filter((one) => one.revision === revision) ?? [];
    this.retired = new Set(status.ownPools?.filter((one) => one.retiredAt).map(({ name }) => name));
    const own = facts.pools.filter(
      (pool) =>
        ownerOf(pool, facts.installation) === key &&
        pool.status !== 'STOPPING' &&
        !this.retired.has(pool.name),
    );
    this.existing = groupBy(own, settingsMarkOf);
  }

  /** Whether the pool is the group's own, and was made from the template that it has now. */
  isCurrent(pool: NodePool, type: MachineType): boolean {
    return this.existing.get(this.settingsOf(shapeOf(pool, type)))?.includes(pool) ?? false;
  }

  surprisesOf(shape: Shape): number {
    const isPreferred = shape.type.name === this.preferredType && !shape.gpus;
    return isPreferred ? 0 : surprisesOf(shape, this.requirements);
  }

  whyNotMade({ type }: Shape): string | undefined {
    const { template, defaults } = this.recipe;
    return whyNotMade(type, { template, confidential: defaults.confidential });
  }

  /** Those of `shapesOnSale` that the group could create a pool of. */
  shapes(options: { narrowed: boolean }): Shape[] {
    return this.shapesOnSale(options).filter((shape) => !this.whyNotMade(shape));
  }

  /** Every shape in the region. With `narrowed`, less those that a requirement plainly rules out. */
  shapesOnSale({ narrowed }: { narrowed: boolean }): Shape[] {
    const { requirements } = this;
    const { spotConfig } = this.group.spec;
    const region = regionOf(this.facts.location.location);
    // A custom type is on offer only to a group that names it.
    const named = this.valuesOf([Label.instanceType]).filter(
      (name) => name.includes('custom-') && isSoldIn(region, name),
    );
    const types = [
      ...machineTypesIn(region),
      ...named.flatMap((one) => machineTypeNamed(one) ?? []),
    ];
    const gpus = ADDED_GPU_TYPES.filter((gpu) => isSoldIn(region, gpu));
    const spot =
      namesSpot(requirements) || (spotConfig !== undefined && spotConfig.enabled !== false);
    const all = shapesOf(types, gpus, spot);
    const mayMeet = (labels: Record<string, string>): boolean =>
      requirements.every((one) => !(one.key in labels) || meetsAll([one], labels));
    return narrowed ? all.filter((shape) => mayMeet(shapeLabelsOf(shape))) : all;
  }

  /** The name of the shape's next pool, which is one that nothing has taken. */
  nameOf(shape: Shape): string {
    const { owner, retired, facts } = this;
    for (let serial = 0; ; serial++) {
      const name = poolNameOf(owner, shape, this.settingsOf(shape), serial);
      if (!retired.has(name) && !facts.pools.some((pool) => pool.name === name)) return name;
    }
  }

  plan(shape: Shape, zones: string[]): PlannedPool {
    const name = this.nameOf(shape);
    const marks = marksOf(this.owner, name, this.settingsOf(shape));
    return { shape, request: poolRequestOf(shape, this.recipe, { name, zones, marks }) };
  }

  /** Whether the shape needs a new pool in that zone, and Google is not known to refuse one. */
  lacksPool(shape: Shape, zone: string): boolean {
    const pools = this.existing.get(this.settingsOf(shape)) ?? [];
    const gpu = (shape.gpus ?? builtInGpusOf(shape.type))?.type;
    const isSkipped = (one: SkippedOffering): boolean =>
      (one.machineType ?? shape.type.name) === shape.type.name &&
      (one.accelerator ?? gpu) === gpu &&
      (one.zone ?? zone) === zone;
    return (
      !pools.some(({ locations }) => locations.includes(zone)) && !this.skipped.some(isSkipped)
    );
  }

  /** Why the group may create no pool at all just now. */
  obstacle(): Unavailable | undefined {
    const { template, defaults, features } = this.recipe;
    const { pools, location } = this.facts;
    const of = (reason: string, message: string): Unavailable => ({ id: '', reason, message });
    // Without Workload Identity every pod acts as its node, so a wrong guess would hand out rights.
    if (!template.serviceAccount && defaults.accounts.length > 1 && !features.workloadIdentity) {
      return of(
        'ServiceAccountUnclear',
        `No pool is created, since the cluster's pools run as several accounts (${defaults.accounts.join(', ')}). Choose one in spec.gke.poolTemplate.serviceAccount.`,
      );
    }
    if (pools.length >= MOST_POOLS) {
      return of(
        'TooManyPools',
        `No pool is created while cluster ${location.cluster} has ${MOST_POOLS} pools or more.`,
      );
    }
    const general = this.skipped.find((one) => !(one.machineType ?? one.accelerator ?? one.zone));
    return general && of(general.reason, general.message);
  }

  /** Why single shapes or zones are left out. */
  refusals(): Unavailable[] {
    return this.skipped.map(({ reason, message }) => ({ id: '', reason, message }));
  }

  /** What the cluster supplies is left out, so that a change to its other pools replaces no node. */
  private settingsOf({ type, spot, gpus }: Shape): string {
    return digest([type.name, spot, gpus?.type, gpus?.count, this.templateJson].join());
  }

  private valuesOf(keys: string[]): string[] {
    return this.requirements.flatMap(({ key, operator, values = [] }) =>
      keys.includes(key) && operator === 'In' ? values : [],
    );
  }
}

/** The pools to take defaults from: people's, or once those are gone, the ones made from them. */
function modelsFor(group: string, { pools, installation }: ClusterFacts): NodePool[] {
  const byCreator = groupBy(pools, (pool) => creatorOf(pool, installation));
  return byCreator.get(undefined) ?? byCreator.get(group) ?? pools;
}

function zonesOf({ location: { location }, newPools }: ClusterFacts, named: string[]): string[] {
  const region = regionOf(location);
  const guessed = region === location ? zonesIn(region) : [location];
  const usual = newPools?.zones.length ? newPools.zones : guessed;
  return [...new Set([...usual, ...named.filter((zone) => zonesIn(region).includes(zone))])].sort();
}

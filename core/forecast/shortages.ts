// What failed purchases say about the offerings that have not been tried. A provider seldom runs out
// of one offering alone: it runs out of Spot, of a machine family, or of room in a zone.
import { ensure, groupBy, uniqBy } from '../collections.js';
import type { Fleet } from '../fleet/fleet.js';
import type { Group } from '../fleet/group.js';
import { answersTo, offeringKey, type Offering } from '../fleet/offering.js';
import type { PodClass } from '../scheduling/pod-class.js';
import { couldHost } from '../scheduling/quick-check.js';
import { HOUR, MINUTE, SECOND } from '../time.js';
import { consecutiveFailures, failureOf, parseFailures, type Failure } from './backoff.js';
import type { Option, Shortage } from './option.js';

interface FailedPurchase extends Failure {
  group: string;
  spot: boolean;
  family: string;
  /** The pods that it was bought for, if they are known and still exist. */
  podClasses: PodClass[];
  /** It served until it was preempted, so its purchase did not fail. */
  hasServed: boolean;
}

/** After this many failed rounds, getting a machine matters more than its price or its priority. */
const MOST_FAILED_ROUNDS = 2;
/** One round this slow counts as enough, since a second would keep pods waiting for over 30 s. */
const SLOW_ROUND = 15 * SECOND;
/** On-demand machines are likelier to be had, so they get this many failed rounds for each of Spot. */
const ON_DEMAND_TRIES = 2;
/** A family that is over its quota comes after one that has merely failed in the same zone. */
const QUOTA_WEIGHT = 2;
/** How long a failure affects what is bought for pods. */
const AVOIDED_FOR = 30 * MINUTE;
const FIRST_SAVINGS_WAIT = 5 * MINUTE;
const LONGEST_SAVINGS_WAIT = 30 * MINUTE;
/** How much longer an offering waits while others have had fewer failures near them. */
const OTHERS_FIRST_FOR = HOUR;

export class Shortages {
  private readonly failures: FailedPurchase[];
  private readonly uncleared = new Map<Group, FailedPurchase[]>();

  /** @param podClassOf Finds a class by the id that a grant has for it. */
  constructor(
    private readonly world: { fleet: Fleet; now: number },
    podClassOf: (id: string) => PodClass | undefined,
  ) {
    this.failures = world.fleet.groups.flatMap((group) =>
      failedPurchasesOf(group, world.fleet, podClassOf),
    );
  }

  /** Sets `shortage` on those of one group's options that a failure concerns. */
  mark(options: Option[]): Option[] {
    if (this.failures.length === 0) return options;
    const { now } = this.world;
    const concerned = options
      .map((option) => ({ option, failures: this.failuresFor(option) }))
      .filter(({ failures }) => failures.length > 0)
      .map((one) => ({ ...one, closeness: closenessOf(one.option.offering, one.failures) }));
    const shortages = new Map<Option, Shortage>();
    for (const alike of groupBy(concerned, ({ option }) => isSpot(option.offering)).values()) {
      const least = Math.min(...alike.map(({ closeness }) => closeness));
      for (const { option, failures, closeness } of alike) {
        const { offering } = option;
        const recent = failures.filter(({ at, hasServed }) => !hasServed && now < at + AVOIDED_FOR);
        // Otherwise every attempt would go to the cheapest offering, though it may stay sold out.
        const until =
          savingsResumeAt(offering, failures) + (closeness > least ? OTHERS_FIRST_FOR : 0);
        shortages.set(option, {
          ...rankOf(offering, recent),
          ...(until > now && { noSavingsUntil: until }),
        });
      }
    }
    return options.map((option) => ({ ...option, shortage: shortages.get(option) }));
  }

  /**
   * A failure counts in any group that its pods could use. So a lasting shortage of GPUs does not
   * affect the sizes that have none.
   */
  private failuresFor({ group, emptyNode }: Option): FailedPurchase[] {
    return this.unclearedFor(group).filter((failure) =>
      failure.podClasses.length > 0
        ? failure.podClasses.some((podClass) => couldHost(podClass, emptyNode))
        : failure.group === group.key,
    );
  }

  /** A success ends the failures of its capacity type, if it is in their group or in this one. */
  private unclearedFor(group: Group): FailedPurchase[] {
    const { fleet, now } = this.world;
    return ensure(this.uncleared, group, () =>
      [...groupBy(this.failures, (one) => `${one.group} ${one.spot}`).values()].flatMap((own) => {
        const { group: failedIn, spot } = own[0]!;
        const alike = fleet.machines.filter(
          (one) => [failedIn, group.key].includes(one.group) && Boolean(one.grant?.spot) === spot,
        );
        return consecutiveFailures(own, alike, now);
      }),
    );
  }
}

function rankOf(offering: Offering, failures: FailedPurchase[]): Shortage {
  const { spot = false, zone } = offering;
  const family = familyOf(offering);
  const sameType = failures.filter((one) => one.spot === spot);
  const otherType = failures.filter((one) => one.spot !== spot);
  const inFamily = roundsOf(sameType.filter((one) => one.family === family));
  const inZone = roundsOf(sameType.filter((one) => zone !== undefined && one.zone === zone));
  // A quota holds for a family in all zones, so a new pool of that family would be made in vain.
  const overQuota = sameType.filter((one) => one.family === family && one.code === 'OverQuota');
  const inVain = offering.ownPool ? roundsOf(overQuota) : 0;
  const isUrgent =
    roundsOf(failures) >= MOST_FAILED_ROUNDS ||
    failures.some(({ at, boughtAt }) => at - boughtAt >= SLOW_ROUND);
  return {
    isSpotOut: spot && isUrgent && roundsOf(sameType) * ON_DEMAND_TRIES >= roundsOf(otherType),
    relatedRounds: inVain * QUOTA_WEIGHT + (isUrgent ? inFamily + inZone : 0),
    // Another zone seldom costs more. Another family may, so only the last try of Spot asks for one.
    nearbyRounds: spot ? inFamily + inZone : inZone,
  };
}

/** Nothing waits for a machine that only saves money, so such purchases are tried again slowly. */
function savingsResumeAt(offering: Offering, failures: FailedPurchase[]): number {
  const sameType = failures.filter(({ spot }) => spot === isSpot(offering));
  if (sameType.length === 0) return 0;
  const rounds = roundsOf(sameType.filter(({ hasServed }) => !hasServed));
  const doublings = Math.max(rounds - MOST_FAILED_ROUNDS, 0);
  const wait = Math.min(FIRST_SAVINGS_WAIT * 2 ** doublings, LONGEST_SAVINGS_WAIT);
  return Math.max(...sameType.map(({ at }) => at)) + wait;
}

/** 1 if its family has failed in its capacity type, and 2 if that was in its zone. */
function closenessOf(offering: Offering, failures: FailedPurchase[]): number {
  const family = familyOf(offering);
  const related = failures.filter((one) => one.spot === isSpot(offering) && one.family === family);
  if (related.length === 0) return 0;
  return related.some(({ zone }) => zone === offering.zone) ? 2 : 1;
}

function failedPurchasesOf(
  group: Group,
  { machines }: Fleet,
  podClassOf: (id: string) => PodClass | undefined,
): FailedPurchase[] {
  const describe = (failure: Failure): Omit<FailedPurchase, 'podClasses' | 'hasServed'> => {
    const listed = group.catalogue.find((offering) => answersTo(offering, failure.offering));
    const family = familyOf(listed ?? { id: failure.offering });
    return { ...failure, group: group.key, spot: Boolean(listed?.spot), family };
  };
  const remembered = parseFailures(group.status.failures).map((failure) => ({
    ...describe(failure),
    podClasses: [],
    hasServed: false,
  }));
  const recorded = machines
    .filter((machine) => machine.group === group.key)
    .flatMap((machine) =>
      failureOf(machine).map((failure) => ({
        ...describe(failure),
        podClasses: (machine.grant?.pods ?? []).flatMap(({ shape }) => podClassOf(shape) ?? []),
        hasServed: failure.code === 'Preempted' && machine.readyAt !== undefined,
      })),
    );
  // A burst fails many machines alike, and every offering is compared with each that is kept.
  return uniqBy([...recorded, ...remembered], ({ plan, offering: id, zone, podClasses }) =>
    [plan, offeringKey({ id, zone }), ...podClasses.map((podClass) => podClass.id)].join(),
  );
}

function isSpot({ spot = false }: Offering): boolean {
  return spot;
}

function roundsOf(failures: Failure[]): number {
  return new Set(failures.map(({ plan }) => plan)).size;
}

/** Clouds start a machine type's name with its family, as in `n2-standard-4` or `m5.large`. */
function familyOf({ id, machineType = id }: Pick<Offering, 'id' | 'machineType'>): string {
  return machineType.split(/[-.]/)[0]!;
}

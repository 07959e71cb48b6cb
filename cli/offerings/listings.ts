import { cachedWorld, type ResolvedWorld } from '../../activities/nodes/world.js';
import { ensure, sortBy } from '../../core/collections.js';
import { messageOf } from '../../core/errors.js';
import { allowedOfferings } from '../../core/fleet/group.js';
import { offeringKey, type Offering } from '../../core/fleet/offering.js';
import { ProviderError } from '../../core/fleet/provider.js';
import type { ResolvedGroup } from '../../core/groups/resolve.js';
import { backoffs, FAILURE_WORDS } from '../../core/forecast/backoff.js';
import { keyOf } from '../../core/api/names.js';
import { formatDuration } from '../../core/time.js';
import { readLive } from '../../workers/live-world.js';
import type { Sources } from '../../workers/nodes/sources.js';
import type { ClusterOptions } from '../../workers/options.js';
import { withCluster } from '../cluster.js';
import type { GroupName } from '../flags.js';
import { printNote } from '../print.js';

export interface Listing {
  offering: Offering;
  /** Those that may buy it. */
  groups: string[];
  /** Why it is not bought for now, after a failure. */
  backoff?: string;
}

export async function readListings(
  options: ClusterOptions,
  name: GroupName | undefined,
  namespace: string | undefined,
): Promise<Listing[]> {
  const only =
    name &&
    (await withCluster({ ...options, namespace }, { readOnly: true }, ({ findGroup }) =>
      findGroup(name),
    ));
  return readLive(options, async (sources) => {
    const world = await cachedWorld(sources);
    const groups = world.fleet.groups.filter(({ key, resource }) =>
      only ? key === keyOf(only.metadata) : !namespace || resource.metadata.namespace === namespace,
    );
    const problems = groups.flatMap(({ key, problem }) =>
      problem ? `${key}: ${problem.message}` : [],
    );
    const onSale = only ? [] : await defaultOfferings(sources, problems);
    const listings = listingsOf(onSale, groups, world).filter(
      (listing) => !only || listing.groups.length > 0,
    );
    if (listings.length === 0 && problems[0]) throw new ProviderError('Refused', problems[0]);
    const offSale = groups.flatMap(({ source, unavailable }) =>
      only ? unavailable : (source?.unavailable ?? []),
    );
    const notes = new Set([...problems, ...offSale.map(({ message }) => message)]);
    notes.forEach(printNote);
    return listings;
  });
}

/** What a first group could buy, before there is one. */
async function defaultOfferings({ clouds }: Sources, problems: string[]): Promise<Offering[]> {
  const offerings: Offering[] = [];
  for (const cloud of clouds.inUse()) {
    try {
      offerings.push(...((await cloud.defaultCatalogue?.())?.offerings ?? []));
    } catch (error) {
      problems.unshift(messageOf(error));
    }
  }
  return offerings;
}

function listingsOf(onSale: Offering[], groups: ResolvedGroup[], world: ResolvedWorld): Listing[] {
  const listings = new Map<string, Listing>();
  const listingOf = (offering: Offering): Listing =>
    ensure(listings, offeringKey(offering), () => ({ offering, groups: [] }));
  [...onSale, ...groups.flatMap(({ catalogue }) => catalogue)].forEach(listingOf);

  for (const group of groups) {
    for (const offering of allowedOfferings(group)) listingOf(offering).groups.push(group.key);
    for (const { offering: id, allocatable } of group.status.learned ?? []) {
      for (const listing of group.catalogue.filter((each) => each.id === id).map(listingOf)) {
        listing.offering = { ...listing.offering, allocatable };
      }
    }
  }
  for (const { offering: id, zone, code, until } of backoffs(world.fleet, world.now)) {
    const listing = listings.get(offeringKey({ id, zone }));
    const wait = formatDuration(until - world.now);
    if (listing) listing.backoff = `it ${FAILURE_WORDS[code]}; left alone for ${wait}`;
  }
  return sortBy(
    [...listings.values()],
    [({ offering }) => offering.monthlyPrice, ({ offering }) => offeringKey(offering)],
  );
}

// Every reason that a group would not buy another machine.
import { groupBy } from '../collections.js';
import { allowedOfferings, type Group } from '../fleet/group.js';
import { offeringKey } from '../fleet/offering.js';
import { backoffs, FAILURE_WORDS } from '../forecast/backoff.js';
import { blockingCap, capsOf } from '../forecast/caps.js';
import type { World } from '../forecast/cluster-forecast.js';
import type { StatusSummary } from '../lifecycle/status-summary.js';
import { formatDuration, SECOND } from '../time.js';

const MOST_SIZES = 6;

export function growthBlockers(group: Group, world: World): StatusSummary[] {
  const { halted } = group;
  return [
    ...(halted ? [{ code: halted.code, reason: `it ${halted.reason}` }] : []),
    ...capsReached(group, world),
    ...sizesLeftAlone(group, world),
  ];
}

function capsReached(group: Group, { cluster, fleet }: World): StatusSummary[] {
  const ours = new Set(fleet.machines.map(({ nodeName }) => nodeName));
  const foreign = cluster.nodes.filter(({ name }) => !ours.has(name));
  const offerings = allowedOfferings(group);
  return capsOf(fleet, foreign).flatMap((cap) => {
    const barred = offerings.filter((offering) => blockingCap([cap], { group, offering }));
    if (barred.length === 0) return [];
    const some =
      barred.length < offerings.length ? ` with ${listSizes(barred.map(({ id }) => id))}` : '';
    return { code: cap.pin ? 'Pinned' : 'Cap', reason: `it ${cap.reason}${some}` };
  });
}

function sizesLeftAlone({ key }: Group, { fleet, now }: World): StatusSummary[] {
  const own = backoffs(fleet, now).filter(({ group }) => group === key);
  return [...groupBy(own, ({ code }) => code)].map(([code, same]) => {
    const sizes = listSizes(same.map(({ offering: id, zone }) => offeringKey({ id, zone })));
    const wait = formatDuration(
      Math.max(Math.min(...same.map(({ until }) => until)) - now, SECOND),
    );
    const next = code === 'Unmatched' ? '' : `. The next try may come in ${wait}`;
    return {
      code,
      reason: `${same.length > 1 ? 'each of ' : ''}${sizes} ${FAILURE_WORDS[code]}${next}`,
    };
  });
}

function listSizes(names: string[]): string {
  const all = [...new Set(names)];
  const more = all.length > MOST_SIZES ? ` and ${all.length - MOST_SIZES} more` : '';
  return `${all.length > 1 ? 'the sizes' : 'the size'} ${all.slice(0, MOST_SIZES).join(', ')}${more}`;
}

// Says in words why a pod's claims cannot be met.
import { maxBy, sumOf } from '../collections.js';
import type { Node } from '../scheduling/node.js';
import { sharedClaimsOf, type DeviceNeeds, type Want } from './claims.js';
import { MOST_HOLDERS, type DeviceLedger } from './ledger.js';

interface Shortfall {
  code: 'NoDevices' | 'DeviceSelector' | 'Unsupported';
  /** The text follows the group's name. */
  words: string;
}

/** Names an allocated claim of the pod's that none of the nodes can reach. */
export function whyOutOfReach(
  ledger: DeviceLedger,
  needs: DeviceNeeds,
  nodes: Node[],
): string | undefined {
  const claim = sharedClaimsOf(needs).find(
    (key) => ledger.holdingOf(key) && !nodes.some((node) => ledger.canReach(key, node)),
  );
  if (claim === undefined) return undefined;
  const { nodeName, nodeTerms, holders } = ledger.holdingOf(claim)!;
  const fields = nodeTerms.flat().flatMap(({ matchFields = [] }) => matchFields);
  const name = nodeName ?? fields.find(({ operator }) => operator === 'In')?.values?.[0];
  const subject = `its ResourceClaim ${claim}`;
  if (holders >= MOST_HOLDERS)
    return `${subject} serves ${MOST_HOLDERS} pods, which is the most it can`;
  if (name === undefined) return `${subject} has devices that only some nodes can reach`;
  // A node that is only planned, or has yet to register, has a name that no Node could have.
  return name.includes('/')
    ? `${subject} is shared with pods that fill the machine planned for them`
    : `${subject} has devices on node ${name}`;
}

/** Why none of these empty nodes, which are a group's sizes, has the devices. */
export function shortfallOf(ledger: DeviceLedger, needs: DeviceNeeds, nodes: Node[]): Shortfall {
  const lacks = (words: string): Shortfall => ({ code: 'NoDevices', words });
  const outOfReach = whyOutOfReach(ledger, needs, nodes);
  if (outOfReach) return lacks(`cannot help, as ${outOfReach}`);
  for (const allocation of nodes.map((node) => ledger.search(needs, node))) {
    if (allocation.choices || !allocation.error) continue;
    const code = allocation.isTooComplex ? 'Unsupported' : 'DeviceSelector';
    return { code, words: `has devices on which ${allocation.error}` };
  }
  const specs = ledger.unallocated(needs).map(({ spec }) => spec);
  const requests = specs.flatMap((spec) => spec.requests);
  const reaches = nodes.map((node) => ledger.reachOf(node));
  const devices = reaches.flatMap((reach) => reach.devices);
  const feature = devices.find(
    ({ traits }) =>
      traits.unmodelled && requests.flat().some((want) => want.matches(traits) === true),
  )?.traits.unmodelled;
  if (feature) {
    return { code: 'Unsupported', words: `has devices with ${feature}, which is not modelled` };
  }
  if (devices.length === 0) {
    return lacks('has no size that is known to have devices (declare them in spec.devices)');
  }
  const mostFree = (want: Want): number => {
    const counts = reaches.map((reach) =>
      sumOf(reach.devices, ({ traits, users }) =>
        Number((users === 0 || want.adminAccess) && want.matches(traits) === true),
      ),
    );
    return maxBy(counts, Number) ?? 0;
  };
  const isShort = (want: Want): boolean => mostFree(want) < (want.count === 'All' ? 1 : want.count);
  const [want, ...others] = requests.find((wants) => wants.every(isShort)) ?? [];
  if (want && others.length > 0) {
    return lacks(
      `has no size with devices for any alternative of its request ${want.name.split('/')[0]}`,
    );
  }
  if (want) return lacks(describeShortage(want, mostFree(want)));
  const attributes = specs.flatMap(({ constraints }) => constraints.map((one) => one.attribute));
  const condition =
    attributes.length > 0 ? `, with the same ${[...new Set(attributes)].join(' and ')}` : '';
  return lacks(`has no size whose free devices meet all of its requests together${condition}`);
}

function describeShortage({ name, className, selectors, count }: Want, most: number): string {
  const kind = `of class ${className}${selectors.length > 0 ? ' matching the selectors' : ''}`;
  return most === 0
    ? `has no size with a free device ${kind} for its request ${name}`
    : `has no size with ${count} free devices ${kind} for its request ${name} (the most is ${most})`;
}

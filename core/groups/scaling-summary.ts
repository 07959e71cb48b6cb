// Says in words how a group grows or shrinks, for its Events and for the Temporal UI.
import { groupBy, sumOf } from '../collections.js';
import type { Scaling } from '../decisions/scale-requests.js';
import type { GrantedMachine } from './grants.js';

const MOST_REASONS = 5;

/** Such as "2 of size medium, 1 of size large". */
export function countBySize(machines: { offering: string }[]): string {
  return [...groupBy(machines, ({ offering }) => offering)]
    .map(([size, { length }]) => `${length} of size ${size}`)
    .join(', ');
}

export function describePurchase(machines: GrantedMachine[]): string {
  const cost = sumOf(machines, ({ grant }) => grant.monthlyPrice).toFixed(2);
  return `${countBySize(machines)}, for ${cost} a month`;
}

export function purchaseReasons(machines: GrantedMachine[]): string {
  return listReasons(machines.map(({ grant }) => grant.reason));
}

/** One line, such as "Scale up by 2 of size medium, for 80.00 a month: bought for 9 pods of shop/web". */
export function describeScaling({ create, retire }: Scaling): string {
  const up =
    create.length > 0 && `Scale up by ${describePurchase(create)}: ${purchaseReasons(create)}`;
  const why = listReasons(
    retire.map(({ retirement }) => `${retirement.reason} (${retirement.code})`),
  );
  const down = retire.length > 0 && `Scale down by ${countBySize(retire)}: ${why}`;
  return [down, up].filter(Boolean).join('. ');
}

function listReasons(reasons: string[]): string {
  return [...new Set(reasons)].slice(0, MOST_REASONS).join('; ');
}

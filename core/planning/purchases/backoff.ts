import { compareText, groupBy } from '../../collections.js';
import type { Fleet } from '../../fleet/fleet.js';
import type { Machine } from '../../fleet/machine.js';
import { offeringKey } from '../../fleet/offering.js';
import { HOUR, MINUTE, SECOND } from '../../time.js';

/** An offering that a group leaves alone for now, because buying it failed. */
export interface Backoff {
  group: string;
  offering: string;
  zone?: string;
  until: number;
  /** The latest failure's. */
  code: string;
  /** How many plans in a row have failed. */
  rounds: number;
}

const FIRST_WAIT = 30 * SECOND;
const LONGEST_WAIT = 30 * MINUTE;
/** How long after its wait an offering still comes after those that have not failed. */
const SUSPECT_FOR = 30 * MINUTE;
const FORGOTTEN_AFTER = 3 * HOUR;

/** The failures that count, each as it follows "it ...". */
export const FAILURE_WORDS: Record<string, string> = {
  OutOfStock: 'is out of stock',
  OverQuota: 'is over quota',
  Preempted: 'was preempted',
  Refused: 'was refused by the provider',
  ProvisioningTimeout: 'did not arrive in time',
  JoiningTimeout: 'did not join in time',
};

export function backoffs(fleet: Fleet, now: number): Backoff[] {
  return setbacks(fleet, now).filter(({ until }) => until > now);
}

/** Back-offs, with those that have lately ended. */
export function setbacks({ machines }: Fleet, now: number): Backoff[] {
  const byOffering = groupBy(machines, ({ group, offering, zone }) =>
    choiceKey(group, { id: offering, zone }),
  );
  return [...byOffering]
    .sort(([first], [second]) => compareText(first, second))
    .flatMap(([, history]) => backoffOf(history, now) ?? [])
    .filter(({ until }) => until + SUSPECT_FOR > now);
}

export function choiceKey(group: string, offering: { id: string; zone?: string }): string {
  return `${group} ${offeringKey(offering)}`;
}

function backoffOf(history: Machine[], now: number): Backoff | undefined {
  const failures = history
    .flatMap((machine) => (machine.failure ? { machine, ...machine.failure } : []))
    .filter(({ code, at }) => Object.hasOwn(FAILURE_WORDS, code) && at > now - FORGOTTEN_AFTER)
    .filter(({ machine, at }) => !history.some((other) => redeems(other, machine, at)))
    .sort((first, second) => first.at - second.at);
  const latest = failures.at(-1);
  if (!latest) return undefined;
  // One wave of preemptions takes machines of many plans, and says no more than a single one.
  const rounds = new Set(
    failures.map(({ machine, code }) => (code === 'Preempted' ? code : roundOf(machine))),
  ).size;
  const { group, offering, zone } = latest.machine;
  const until = latest.at + Math.min(FIRST_WAIT * 2 ** (rounds - 1), LONGEST_WAIT);
  return { group, offering, zone, until, code: latest.code, rounds };
}

/** A machine from the same round or an earlier one may just have been the last in stock. */
function redeems(other: Machine, failed: Machine, failedAt: number): boolean {
  return (
    (other.readyAt ?? 0) > failedAt &&
    other.createdAt >= failed.createdAt &&
    roundOf(other) !== roundOf(failed)
  );
}

function roundOf({ grant, key }: Machine): string {
  return grant?.plan ?? key;
}

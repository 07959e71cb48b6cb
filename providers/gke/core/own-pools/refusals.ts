// What a refused pool says about the next one.
import { HOUR, MINUTE } from '../../../../core/time.js';
import type { Lesson, PoolProgress } from '../../../../core/fleet/pool-progress.js';
import type { GoogleError } from '../failures.js';
import { builtInGpusOf } from '../hardware.js';
import type { Shape } from './shapes.js';

interface Attempt {
  shape: Shape;
  zones: string[];
  /** The zone of the machine that is waiting for the pool. */
  zone: string;
}

/** What a zone sells seldom changes. */
const NOT_SOLD_FOR = 24 * HOUR;
const TYPE_REFUSED_FOR = HOUR;
/** A person may be fixing the permission or the quota just now. */
const ALL_REFUSED_FOR = 5 * MINUTE;
const ABOUT_HARDWARE = /machine (type|family)|accelerator|GPU|local SSD/i;
const SAYS_NOT_THERE = /not (exist|found|available|supported)/i;
const ABOUT_GPUS = /accelerator|GPU/i;

/** The pool can still be made in the other zones, so only a machine in one of these is planned again. */
export function afterNotSold(
  { shape, zone }: Omit<Attempt, 'zones'>,
  unsold: string[],
  accelerator?: string,
): PoolProgress {
  const what = accelerator ?? shape.type.name;
  const lessons = unsold.map((each): Lesson => ({
    ...(accelerator ? { accelerator } : { machineType: what }),
    zone: each,
    reason: 'NotSold',
    message: `Google does not sell ${what} in ${each}.`,
    lasts: NOT_SOLD_FOR,
  }));
  return unsold.includes(zone)
    ? { state: 'Obsolete', lessons }
    : { state: 'Waiting', note: lessons[0]!.message, lessons };
}

/** A refusal that does not blame the hardware would meet every other pool too, so all are held back. */
export function afterRefusal(attempt: Attempt, error: GoogleError): PoolProgress {
  const { shape, zones } = attempt;
  const { kind, message, reason } = error;
  const gpu = (shape.gpus ?? builtInGpusOf(shape.type))?.type;
  const blamesHardware = reason !== 'Denied' && ABOUT_HARDWARE.test(message);
  const named = zones.filter((zone) => message.includes(zone));
  if (blamesHardware && kind === 'Refused' && named.length > 0 && SAYS_NOT_THERE.test(message)) {
    return afterNotSold(attempt, named, ABOUT_GPUS.test(message) ? gpu : undefined);
  }
  const scope =
    blamesHardware || kind === 'OutOfStock'
      ? { machineType: shape.type.name, accelerator: gpu, lasts: TYPE_REFUSED_FOR }
      : { lasts: ALL_REFUSED_FOR };
  const lessons = [{ ...scope, reason: 'PoolRefused', message }];
  return { state: 'Refused', kind, message, lessons };
}

// Compiles the CEL selectors of classes and claims, and evaluates them on devices.
import type { Environment, ParseResult } from '@marcbachmann/cel-js';
import type { Attribute } from '../../api/device-fields.js';
import { ensure, memoized } from '../../collections.js';
import { withoutControls } from '../../text.js';
import type { DeviceTraits } from '../objects.js';
import { DOMAIN_MAPS, fail, newEnvironment, newMap, type CelMap } from './environment.js';
import { rewrite } from './rewrite.js';
import { Quantity, Semver } from './values.js';

/** Whether a device matches, or why the selector has no answer for it. */
export type Match = boolean | { error: string };

/** These two are the limits of Kubernetes. */
const LONGEST = 10 * 1024;
const COST_LIMIT = 1_000_000;
/** No ordinary selector costs more than this on one device. */
const USUAL_COST = 1000;
/** What one selector may cost beyond that over all devices, so that it cannot hold up a plan. */
const TOTAL_COST_LIMIT = 5 * COST_LIMIT;
const MOST_COMPILED = 2000;
const LONGEST_ERROR = 160;

const compiled = new Map<string, ParseResult | string>();
/** It is made at the first selector, so that a cluster with no devices spends no memory on it. */
let environment: Environment | undefined;
/** The cost of the evaluation that is under way. */
let cost = 0;

/** A selector, with its answers so far. Each simulation has its own. */
export class Selector {
  /** Why it cannot be evaluated on any device. The text completes "the selector ...". */
  readonly problem?: string;
  private readonly program?: ParseResult;
  private readonly answers = new Map<DeviceTraits, Match>();
  private totalCost = 0;

  constructor(expression: string) {
    if (compiled.size >= MOST_COMPILED) compiled.clear();
    const program = ensure(compiled, expression, () => compile(expression));
    if (typeof program === 'string') this.problem = program;
    else this.program = program;
  }

  matches(device: DeviceTraits): Match {
    return ensure(this.answers, device, () => this.evaluate(device));
  }

  private evaluate(device: DeviceTraits): Match {
    if (!this.program) return { error: this.problem! };
    if (this.totalCost > TOTAL_COST_LIMIT)
      return { error: 'costs too much to try on every device' };
    cost = 0;
    let match: Match;
    try {
      const result: unknown = this.program(variablesOf(device));
      match = typeof result === 'boolean' ? result : { error: 'gives a result that is no boolean' };
    } catch (error) {
      match = { error: `fails (${summaryOf(error)})` };
    }
    this.totalCost += Math.max(cost - USUAL_COST, 0);
    // `||` can swallow the error of a side that ran out.
    return cost > COST_LIMIT ? { error: `passes the cost limit of ${COST_LIMIT}` } : match;
  }
}

function compile(expression: string): ParseResult | string {
  if (new TextEncoder().encode(expression).length > LONGEST) return 'is longer than 10 KiB';
  environment ??= newEnvironment((amount) => {
    if ((cost += amount) > COST_LIMIT) fail('cost limit');
  });
  try {
    const program = environment.parse(rewrite(environment.parse(expression).ast));
    const { error, type } = program.check();
    if (error) return `does not compile (${summaryOf(error)})`;
    return type === 'bool' || type === 'dyn' ? program : `gives a ${type}, not a boolean`;
  } catch (error) {
    return `does not compile (${summaryOf(error)})`;
  }
}

/** The library's messages go on to quote the rewritten selector, which its author would not know. */
function summaryOf(error: unknown): string {
  const [line = ''] = (error as Error).message.split('\n');
  return withoutControls(line.replaceAll('_(', '(').slice(0, LONGEST_ERROR));
}

const variablesOf = memoized(({ driver, attributes, capacity }: DeviceTraits): CelMap => {
  const device = Object.assign(newMap(), {
    driver,
    attributes: byDomain(driver, attributes, toValue),
    capacity: byDomain(driver, capacity, ({ value }) => Quantity.parse(value)),
  });
  return Object.assign(newMap(), { device });
});

/** A name with no domain belongs to the driver's. */
function byDomain<T>(
  driver: string,
  entries: Record<string, T> | undefined,
  convert: (entry: T) => unknown,
): CelMap {
  const domains = newMap();
  for (const [key, entry] of Object.entries(entries ?? {})) {
    const [name = '', domain = driver] = key.split('/').reverse();
    const value = convert(entry) ?? fail(`the device's ${key} cannot be read`);
    ((domains[domain] ??= newMap()) as CelMap)[name] = value;
  }
  DOMAIN_MAPS.add(domains);
  return domains;
}

function toValue({ int, bool, string, version }: Attribute): unknown {
  if (int !== undefined) return BigInt(int);
  return version === undefined ? (bool ?? string) : Semver.parse(version);
}

// The functions that Kubernetes gives device selectors, beyond those of the CEL library.
import { Environment, EvaluationError, Optional } from '@marcbachmann/cel-js';
import { RE2JS } from 're2js';
import { ensure, sumOf } from '../../collections.js';
import { shortened } from '../../text.js';
import { Quantity, Semver } from './values.js';

/** A CEL map. It has no prototype, so that no key is taken for a property of every object. */
export type CelMap = Record<string, unknown>;

/** Counts what one evaluation spends, and fails it once that is too much. */
type Charge = (cost: number) => void;

const CHARACTERS_PER_STEP = 10;
const LONGEST_PATTERN = 1000;
const MOST_PATTERNS = 256;

/** The maps in which an unknown domain gives an empty map. */
export const DOMAIN_MAPS = new WeakSet<object>();

/** Ends the evaluation of a selector, unless `||` or `&&` decides without the failed side. */
export function fail(message: string): never {
  throw new EvaluationError(message);
}

export function newMap(): CelMap {
  return Object.create(null) as CelMap;
}

export function newEnvironment(charge: Charge): Environment {
  const environment = new Environment({
    enableOptionalTypes: true,
    homogeneousAggregateLiterals: false,
    // Rewriting a selector nests it more deeply than it was written.
    limits: { maxDepth: 1000, maxListElements: 10_000, maxMapEntries: 10_000 },
  }).registerVariable('device', 'dyn');
  addRewriteTargets(environment, charge);
  addQuantities(environment);
  addVersions(environment);
  addStrings(environment, charge);
  addPatterns(environment, charge);
  addLists(environment, charge);
  return environment;
}

function addRewriteTargets(environment: Environment, charge: Charge): void {
  const chargeFor = (value: unknown, steps: number): void => {
    charge(steps + (typeof value === 'string' ? value.length / CHARACTERS_PER_STEP : 0));
    if (value instanceof Optional) return chargeFor(value.orValue(undefined), 1);
    if (ArrayBuffer.isView(value)) return charge(value.byteLength / CHARACTERS_PER_STEP);
    if (typeof value !== 'object' || value === null) return;
    for (const part of Object.values(value)) {
      charge(steps - 1);
      chargeFor(part, 1);
    }
  };
  const has = (owner: unknown, key: string): boolean => {
    if (owner instanceof Optional) return owner.hasValue() && has(owner.value(), key);
    if (typeof owner !== 'object' || owner === null) fail(`has() cannot look for ${key} there`);
    return Object.hasOwn(owner, key);
  };
  environment
    .registerFunction('charged_(dyn, int): dyn', (value: unknown, steps: bigint) => {
      chargeFor(value, Number(steps));
      return value;
    })
    .registerFunction('has_(dyn, string): bool', has)
    .registerFunction('withDomain_(dyn, dyn): dyn', (owner: CelMap, key: string) =>
      DOMAIN_MAPS.has(owner) && !(key in owner)
        ? Object.assign(newMap(), { [key]: newMap() })
        : owner,
    );
}

function addComparisons<T extends { compareTo(other: T): number }>(
  environment: Environment,
  type: string,
): void {
  environment
    .registerFunction(`${type}.compareTo(${type}): int`, (a: T, b: T) => BigInt(a.compareTo(b)))
    .registerFunction(`${type}.isGreaterThan(${type}): bool`, (a: T, b: T) => a.compareTo(b) > 0)
    .registerFunction(`${type}.isLessThan(${type}): bool`, (a: T, b: T) => a.compareTo(b) < 0)
    .registerOperator(`${type} == ${type}`, (a: T, b: T) => a.compareTo(b) === 0);
}

function addQuantities(environment: Environment): void {
  const parse = (text: string): Quantity =>
    Quantity.parse(text) ?? fail(`${shortened(text)} is not a quantity`);
  const sign = (one: Quantity): bigint => BigInt(Math.sign(one.toNumber()));
  environment
    .registerType('Quantity', Quantity)
    .registerFunction('quantity(string): Quantity', parse)
    .registerFunction('isQuantity(string): bool', (text: string) => !!Quantity.parse(text))
    .registerFunction('sign(Quantity): int', sign)
    .registerFunction('Quantity.sign(): int', sign)
    .registerFunction(
      'Quantity.isInteger(): bool',
      (one: Quantity) => one.toInteger() !== undefined,
    )
    .registerFunction(
      'Quantity.asInteger(): int',
      (one: Quantity) => one.toInteger() ?? fail('the quantity is not an integer'),
    )
    .registerFunction('Quantity.asApproximateFloat(): double', (one: Quantity) => one.toNumber());
  for (const type of ['Quantity', 'int']) {
    environment
      .registerFunction(`Quantity.add(${type}): Quantity`, (a: Quantity, b: bigint) =>
        a.plus(b, 1n),
      )
      .registerFunction(`Quantity.sub(${type}): Quantity`, (a: Quantity, b: bigint) =>
        a.plus(b, -1n),
      );
  }
  addComparisons(environment, 'Quantity');
}

function addVersions(environment: Environment): void {
  const parse = (text: string, isLenient?: boolean): Semver =>
    Semver.parse(text, isLenient) ?? fail(`${shortened(text)} is not a semantic version`);
  const isValid = (text: string, isLenient?: boolean): boolean => !!Semver.parse(text, isLenient);
  environment.registerType('Semver', Semver as never);
  for (const parameters of ['string', 'string, bool']) {
    environment
      .registerFunction(`semver(${parameters}): Semver`, parse)
      .registerFunction(`isSemver(${parameters}): bool`, isValid);
  }
  for (const [at, part] of ['major', 'minor', 'patch'].entries()) {
    environment.registerFunction(`Semver.${part}(): int`, ({ numbers }: Semver) => numbers[at]);
  }
  addComparisons(environment, 'Semver');
}

function addStrings(environment: Environment, charge: Charge): void {
  const join = (parts: string[], separator = ''): string => {
    const length = sumOf(parts, (part) => part.length + separator.length);
    charge(length / CHARACTERS_PER_STEP);
    return parts.join(separator);
  };
  const replace = (text: string, old: string, next: string, most = -1n): string => {
    const parts = old === '' ? ['', ...text, ''] : text.split(old);
    const replaced = most < 0n ? parts.length : Number(most) + 1;
    return [join(parts.slice(0, replaced), next), ...parts.slice(replaced)].join(old);
  };
  const charAt = (text: string, at: bigint): string =>
    [...text, ''][Number(at)] ?? fail(`index out of range: ${at}`);
  environment
    .registerFunction('list<string>.join_(): string', join)
    .registerFunction('list<string>.join_(string): string', join)
    .registerFunction('string.replace(string, string): string', replace)
    .registerFunction('string.replace(string, string, int): string', replace)
    .registerFunction('string.charAt(int): string', charAt)
    .registerFunction('string.reverse(): string', (text: string) => [...text].reverse().join(''));
}

function addPatterns(environment: Environment, charge: Charge): void {
  const patterns = new Map<string, RE2JS>();
  const compile = (pattern: string): RE2JS => {
    if (pattern.length > LONGEST_PATTERN) fail(`a pattern is over ${LONGEST_PATTERN} characters`);
    try {
      return RE2JS.compile(pattern);
    } catch {
      return fail(`${shortened(pattern)} is not a regular expression`);
    }
  };
  const find = (text: string, pattern: string): string | undefined => {
    if (patterns.size >= MOST_PATTERNS) patterns.clear();
    const compiled = ensure(patterns, pattern, () => compile(pattern));
    charge(compiled.programSize() * (1 + text.length / CHARACTERS_PER_STEP));
    const matcher = compiled.matcher(text);
    return matcher.find() ? matcher.group()! : undefined;
  };
  environment
    .registerFunction(
      'string.matches_(string): bool',
      (text: string, pattern: string) => find(text, pattern) !== undefined,
    )
    .registerFunction(
      'string.find(string): string',
      (text: string, pattern: string) => find(text, pattern) ?? '',
    );
}

/** These compare numbers, text and booleans, which is what a device's attributes hold. */
function addLists(environment: Environment, charge: Charge): void {
  const contains = (list: unknown[], wanted: unknown[]): boolean[] => {
    charge(list.length * wanted.length);
    return wanted.map((one) => list.includes(one));
  };
  const containsAll = (list: unknown[], wanted: unknown[]): boolean =>
    contains(list, wanted).every(Boolean);
  const extreme = (list: bigint[], beats: (a: bigint, b: bigint) => boolean): bigint =>
    list.length > 0 ? list.reduce((a, b) => (beats(b, a) ? b : a)) : fail('the list is empty');
  class Sets {}
  environment
    .registerType('Sets', Sets)
    .registerConstant('sets', 'Sets', new Sets())
    .registerFunction('Sets.contains(list, list): bool', (_: Sets, a: [], b: []) =>
      containsAll(a, b),
    )
    .registerFunction('Sets.intersects(list, list): bool', (_: Sets, a: [], b: []) =>
      contains(a, b).some(Boolean),
    )
    .registerFunction(
      'Sets.equivalent(list, list): bool',
      (_: Sets, a: [], b: []) => containsAll(a, b) && containsAll(b, a),
    )
    .registerFunction('list.min(): dyn', (list: bigint[]) => extreme(list, (a, b) => a < b))
    .registerFunction('list.max(): dyn', (list: bigint[]) => extreme(list, (a, b) => a > b));
}

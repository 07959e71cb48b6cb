// The two types that Kubernetes adds to CEL for devices: quantities and semantic versions.
import { compareText } from '../../collections.js';
import { parseExactQuantity } from '../../scheduling/quantity.js';

const NANOS = 10n ** 9n;
const NUMBER = '(0|[1-9]\\d*)';
const PRERELEASE_PART = '(?:0|[1-9]\\d*|\\d*[A-Za-z-][\\dA-Za-z-]*)';
const SEMVER = new RegExp(
  `^${NUMBER}\\.${NUMBER}\\.${NUMBER}(?:-(${PRERELEASE_PART}(?:\\.${PRERELEASE_PART})*))?` +
    '(?:\\+[\\dA-Za-z-]+(?:\\.[\\dA-Za-z-]+)*)?$',
);
const LONGEST_VERSION = 256;

export class Quantity {
  constructor(readonly nanos: bigint) {}

  static parse(text: string | number): Quantity | undefined {
    const nanos = parseExactQuantity(text, 9);
    return nanos === undefined ? undefined : new Quantity(nanos);
  }

  compareTo(other: Quantity): number {
    return Math.sign(Number(this.nanos - other.nanos));
  }

  plus(amount: Quantity | bigint, sign: bigint): Quantity {
    const nanos = amount instanceof Quantity ? amount.nanos : amount * NANOS;
    return new Quantity(this.nanos + sign * nanos);
  }

  /** Undefined if it has a fraction, or is too large for CEL's int. */
  toInteger(): bigint | undefined {
    const whole = this.nanos / NANOS;
    return whole * NANOS === this.nanos && BigInt.asIntN(64, whole) === whole ? whole : undefined;
  }

  toNumber(): number {
    return Number(this.nanos) / Number(NANOS);
  }
}

export class Semver {
  private constructor(
    /** Major, minor and patch. */
    readonly numbers: bigint[],
    private readonly prerelease: string[],
  ) {}

  /** With `isLenient`, it also takes a leading v, leading zeros, and a missing minor or patch. */
  static parse(text: string, isLenient = false): Semver | undefined {
    const match =
      text.length <= LONGEST_VERSION && SEMVER.exec(isLenient ? normalized(text) : text);
    if (!match) return undefined;
    return new Semver(match.slice(1, 4).map(BigInt), match[4]?.split('.') ?? []);
  }

  compareTo(other: Semver): number {
    const gaps = this.numbers.map((number, at) => Number(number - other.numbers[at]!));
    const [own, theirs] = [this.prerelease, other.prerelease];
    // A release comes after all of its prereleases.
    gaps.push(Number(own.length === 0) - Number(theirs.length === 0));
    gaps.push(...own.slice(0, theirs.length).map((part, at) => compareParts(part, theirs[at]!)));
    return Math.sign(gaps.find(Boolean) ?? own.length - theirs.length);
  }
}

function normalized(text: string): string {
  const [, core = '', rest = ''] = /^v?([\d.]*)(.*)$/s.exec(text)!;
  const numbers = core.split('.').map((number) => number.replace(/^0+(?=\d)/, ''));
  while (numbers.length < 3 && !rest) numbers.push('0');
  return numbers.join('.') + rest;
}

/** Numbers come before words. */
function compareParts(first: string, second: string): number {
  const isNumber = (part: string): boolean => /^\d+$/.test(part);
  if (isNumber(first) && isNumber(second)) return Number(BigInt(first) - BigInt(second));
  return Number(isNumber(second)) - Number(isNumber(first)) || compareText(first, second);
}

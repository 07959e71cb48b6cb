import { UserError } from '../errors.js';
import type { Quantities, Quantity } from './objects.js';

/** Amounts as the scheduler counts them: CPU in millicores, the rest in whole units. */
export type Resources = Record<string, number>;

export const MIB = 2 ** 20;

const SYNTAX = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,3}))?$/;
const BINARY_PREFIXES = 'KMGTPE';
const EXPONENTS: Resources = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const LONGEST = 64;

/** The quantity times 10^scale, rounded up; undefined when it is not a quantity. */
export function parseQuantity(quantity: Quantity, scale = 0): number | undefined {
  const exact = parseExactQuantity(quantity, scale);
  return exact === undefined ? undefined : Number(exact);
}

export function parseExactQuantity(quantity: Quantity, scale: number): bigint | undefined {
  const text = String(quantity).trim();
  const match = text.length <= LONGEST && SYNTAX.exec(text);
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', binary, decimal, power] = match;
  const exponent = scale - fraction.length + (EXPONENTS[decimal ?? ''] ?? Number(power ?? 0));
  const shift = binary ? 10 * (BINARY_PREFIXES.indexOf(binary) + 1) : 0;
  // Floating point would make 2.007 cores 2008 millicores.
  const digits = BigInt(whole + fraction) << BigInt(shift);
  const factor = 10n ** BigInt(Math.abs(exponent));
  const size = exponent >= 0 ? digits * factor : (digits + factor - 1n) / factor;
  return sign === '-' ? -size : size;
}

export function toAmount(resource: string, quantity: Quantity): number {
  const amount = parseQuantity(quantity, resource === 'cpu' ? 3 : 0);
  if (amount !== undefined) return amount;
  throw new UserError(
    `${resource}: ${JSON.stringify(quantity)} is not a quantity such as 500m, 2 or 4Gi`,
  );
}

export function toResources(quantities?: Quantities): Resources {
  const resources: Resources = {};
  for (const [name, quantity] of Object.entries(quantities ?? {})) {
    resources[name] = toAmount(name, quantity);
  }
  return resources;
}

/** The exact inverse of `toAmount`. */
export function toQuantity(resource: string, amount: number): string {
  if (resource === 'cpu') return amount % 1000 === 0 ? String(amount / 1000) : `${amount}m`;
  if (!isBytes(resource) || amount === 0) return String(amount);
  const power = [4, 3, 2, 1].find((candidate) => amount % 1024 ** candidate === 0);
  return power ? `${amount / 1024 ** power}${BINARY_PREFIXES[power - 1]}i` : String(amount);
}

/** Rounded for people: `1500m`, `12.98Gi`. */
export function formatAmount(resource: string, amount: number): string {
  const power = isBytes(resource) && [4, 3, 2, 1].find((candidate) => amount >= 1024 ** candidate);
  if (!power) return toQuantity(resource, amount);
  return `${Number((amount / 1024 ** power).toFixed(2))}${BINARY_PREFIXES[power - 1]}i`;
}

/** GPUs and the like: what a device plugin advertises some time after the node is Ready. */
export function isExtended(resource: string): boolean {
  return resource.includes('/') && !resource.includes('kubernetes.io/');
}

function isBytes(resource: string): boolean {
  return /^(memory$|ephemeral-storage$|hugepages-)/.test(resource);
}

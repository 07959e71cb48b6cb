import type { Group } from '../../../../core/fleet/group.js';
import type { Machine } from '../../../../core/fleet/machine.js';
import type { Offering } from '../../../../core/fleet/offering.js';
import type { RetirementCode } from '../../../../core/resources/phases.js';
import { HOUR, toTimestamp } from '../../../../core/time.js';

/** A Wednesday. */
export const NOW = Date.parse('2026-03-04T12:00:00Z');

function size(id: string, cpu: number, monthlyPrice: number): Offering {
  const allocatable = { cpu: String(cpu), memory: `${cpu * 4}Gi`, pods: '110' };
  return { id, cpu, memoryMB: cpu * 4096, monthlyPrice, allocatable };
}

export const SIZES = [size('small', 2, 30), size('medium', 4, 50), size('large', 8, 90)];

export function group(spec: Partial<Group['spec']> = {}, overrides: Partial<Group> = {}): Group {
  return {
    key: 'ops/web',
    spec: { minNodes: 0, maxNodes: 100, ...spec },
    status: {},
    catalogue: SIZES,
    ...overrides,
  };
}

export function machine(name: string, overrides: Partial<Machine> = {}): Machine {
  const { id, cpu, memoryMB, monthlyPrice } =
    SIZES.find((one) => one.id === (overrides.offering ?? 'medium')) ??
    size(overrides.offering!, 4, 50);
  return {
    key: `ops/${name}`,
    group: 'ops/web',
    state: 'serving',
    offering: id,
    cpu,
    memoryMB,
    monthlyPrice,
    createdAt: NOW - 24 * HOUR,
    readyAt: NOW - 24 * HOUR,
    nodeName: name,
    ...overrides,
  };
}

export function leaving(code: RetirementCode, replacements?: string[]): Partial<Machine> {
  const requestedAt = toTimestamp(NOW);
  return {
    state: 'leaving',
    retirement: { code, reason: 'test', requestedBy: 'test', requestedAt, replacements },
  };
}

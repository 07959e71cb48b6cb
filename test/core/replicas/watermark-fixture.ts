import { decide } from '../../../core/replicas/watermark-decision.js';
import { rulesOf } from '../../../core/replicas/watermark-rules.js';
import { externalSample } from '../../../core/replicas/watermark-samples.js';
import { statusAfter } from '../../../core/replicas/watermark-status.js';
import type { Watermark, WatermarkSpec } from '../../../core/api/watermark.js';

export const T0 = Date.parse('2025-01-01T00:00:00Z');

export function external(low?: number | string, high?: number | string, metricName = 'load') {
  const source = { metricName, metricSelector: {}, lowWatermark: low, highWatermark: high };
  return { type: 'External' as const, external: source };
}

export function specOf(overrides: Partial<WatermarkSpec> = {}): WatermarkSpec {
  const scaleTargetRef = { kind: 'Deployment', name: 'web' };
  return { scaleTargetRef, maxReplicas: 100, metrics: [external(2, 4)], ...overrides };
}

/** A resource whose status carries over from cycle to cycle. */
export function fixtureOf(overrides: Partial<WatermarkSpec> = {}) {
  const metadata = { namespace: 'shop', name: 'web', uid: 'u', creationTimestamp: '' };
  const watermark: Watermark = { apiVersion: '', kind: '', metadata, spec: specOf(overrides) };

  function cycle(second: number, replicas: number, sums: number | number[], ready = replicas) {
    const rules = rulesOf(watermark.spec);
    const now = T0 + second * 1000;
    const samples = [sums].flat().map((sum, i) => externalSample(rules.metrics[i]!, [sum], ready));
    const decision = decide(rules, replicas, samples, watermark.status, now);
    watermark.status = statusAfter(watermark, { decision, currentReplicas: replicas }, now);
    return decision;
  }
  function condition(type: string) {
    const found = watermark.status?.conditions?.find((each) => each.type === type);
    return `${found?.status} ${found?.reason}`;
  }
  return { watermark, cycle, condition };
}

// A metric's name comes from its key: `scaleUpTotal` is `vpsie_autoscaler_scale_up_total`.
import { Counter, Gauge, Histogram, type Registry } from 'prom-client';

type Define<M> = (settings: { name: string; registers: Registry[] }) => M;

export const GROUP = ['nodegroup', 'namespace'] as const;

export function metricName(key: string): string {
  return `vpsie_autoscaler_${key.replace(/[A-Z]/g, '_$&').toLowerCase()}`;
}

export function counter<L extends string = never>(
  help: string,
  labelNames: readonly L[] = [],
): Define<Counter<L>> {
  return (settings) => new Counter({ ...settings, help, labelNames });
}

export function gauge<L extends string = never>(
  help: string,
  labelNames: readonly L[] = [],
): Define<Gauge<L>> {
  return (settings) => new Gauge({ ...settings, help, labelNames });
}

export function histogram<L extends string>(
  help: string,
  labelNames: readonly L[],
  buckets: number[],
): Define<Histogram<L>> {
  return (settings) => new Histogram({ ...settings, help, labelNames, buckets });
}

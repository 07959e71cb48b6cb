import { Counter, Gauge, Histogram, type Registry } from 'prom-client';

const PREFIX = 'vpsie_autoscaler_';

type Define<M> = (registry: Registry) => M;

export function counter<L extends string>(
  name: string,
  help: string,
  labelNames: readonly L[],
): Define<Counter<L>> {
  return (registry) =>
    new Counter({ name: PREFIX + name, help, labelNames, registers: [registry] });
}

export function gauge<L extends string>(
  name: string,
  help: string,
  labelNames: readonly L[],
): Define<Gauge<L>> {
  return (registry) => new Gauge({ name: PREFIX + name, help, labelNames, registers: [registry] });
}

export function histogram<L extends string>(
  name: string,
  help: string,
  labelNames: readonly L[],
  buckets: number[],
): Define<Histogram<L>> {
  return (registry) =>
    new Histogram({ name: PREFIX + name, help, labelNames, buckets, registers: [registry] });
}

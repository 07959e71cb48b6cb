import type { Metrics } from '../../adapters/telemetry/metrics.js';
import type { Watermark } from '../../core/api/watermark.js';
import type { Quantity } from '../../core/scheduling/objects.js';
import { parseQuantity } from '../../core/scheduling/quantity.js';

/** The gauges are read from the resources, so that every replica exports the same. */
export function exportGauges(metrics: Metrics, all: () => Watermark[]): void {
  const { watermarkValue, watermarkLow, watermarkHigh, watermarkCondition } = metrics;
  const { watermarkCurrentReplicas: current, watermarkDesiredReplicas: desired } = metrics;
  const byMetric = [watermarkValue, watermarkLow, watermarkHigh];

  function exportOne({ metadata, spec, status = {} }: Watermark): void {
    const labels = { watermark: metadata.name, namespace: metadata.namespace };
    const set = (gauge: typeof watermarkValue, metric?: string, amount?: Quantity): void => {
      const thousandths = parseQuantity(amount ?? '', 3);
      if (metric && thousandths !== undefined) gauge.set({ ...labels, metric }, thousandths / 1000);
    };
    for (const { external, resource } of spec?.metrics ?? []) {
      const { lowWatermark, highWatermark } = external ?? resource ?? {};
      set(watermarkLow, external?.metricName ?? resource?.name, lowWatermark ?? highWatermark);
      set(watermarkHigh, external?.metricName ?? resource?.name, highWatermark ?? lowWatermark);
    }
    for (const { external, resource } of status.currentMetrics ?? []) {
      set(watermarkValue, external?.metricName, external?.currentValue);
      set(watermarkValue, resource?.name, resource?.currentAverageValue);
    }
    for (const { type, status: state } of status.conditions ?? []) {
      watermarkCondition.set({ ...labels, condition: type }, Number(state === 'True'));
    }
    if (status.currentReplicas !== undefined) current.set(labels, status.currentReplicas);
    if (status.desiredReplicas !== undefined) desired.set(labels, status.desiredReplicas);
  }

  metrics.onScrape(() => {
    for (const gauge of [...byMetric, watermarkCondition, current, desired]) gauge.reset();
    all().forEach(exportOne);
  });
}

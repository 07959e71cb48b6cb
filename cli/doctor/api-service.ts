import { unlessStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { otherProviderOf, readApiService } from '../../adapters/metrics-api/api-service.js';
import { API_SERVICE_NAME } from '../../adapters/metrics-api/routes.js';
import { keyOf } from '../../core/api/names.js';
import type { MetricsApiOptions } from '../../workers/metrics-api/options.js';
import { failed, ok, warning, type Verdict } from '../../core/checks.js';

/** Whether HPAs reach us for their external metrics, or another provider. */
export async function checkApiService(
  kube: KubeClient,
  { service }: MetricsApiOptions,
): Promise<Verdict> {
  const read = readApiService(kube).then((found) => ({ found }));
  const reading = await unlessStatus(read, 403);
  if (!reading) return warning('You may not read APIServices. Run doctor as an administrator.');
  const { found } = reading;
  if (!found) {
    return warning(
      `There is no ${API_SERVICE_NAME}, so no HPA can reach us yet. The chart creates it, or \`kubectl create -f examples/metrics-api.yaml\`.`,
    );
  }
  const other = otherProviderOf(found, service);
  if (other) {
    return failed(
      `${API_SERVICE_NAME} points at ${other}, not at ${keyOf(service)}, and a cluster can have one provider. ` +
        'To keep that one, turn --external-metrics off: see docs/external-metrics.md. If it is ours, pass --external-metrics-service.',
    );
  }
  const available = found.status?.conditions?.find(({ type }) => type === 'Available');
  if (available?.status === 'True') return ok(`${API_SERVICE_NAME} reaches ${keyOf(service)}.`);
  const cause = available?.message ?? 'it has not been checked yet';
  return warning(`${API_SERVICE_NAME} is ours, and is not available: ${cause}.`);
}

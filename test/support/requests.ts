// Builders for ProvisioningRequests.
import { toTimestamp } from '../../core/time.js';
import { NOW } from './builders.js';

export const ATOMIC = 'best-effort-atomic-scale-up.autoscaling.x-k8s.io';
export const CHECK = 'check-capacity.autoscaling.x-k8s.io';

/** `counts` has the number of pods of each PodTemplate, by name. */
export function rawRequest(name, counts, { className = ATOMIC, parameters, age = 0 } = {}) {
  const podSets = Object.entries(counts).map(([template, count]) => {
    return { podTemplateRef: { name: template }, count };
  });
  return {
    apiVersion: 'autoscaling.x-k8s.io/v1',
    kind: 'ProvisioningRequest',
    metadata: {
      namespace: 'default',
      name,
      uid: `uid-${name}`,
      creationTimestamp: toTimestamp(NOW - age),
    },
    spec: { provisioningClassName: className, podSets, parameters },
  };
}

export function rawTemplate(name, cpu, spec = {}) {
  const containers = [{ name: 'app', image: 'example/app', resources: { limits: { cpu } } }];
  return {
    apiVersion: 'v1',
    kind: 'PodTemplate',
    metadata: { namespace: 'default', name },
    template: { metadata: { labels: { app: name } }, spec: { containers, ...spec } },
  };
}

/** The conditions as `{ Provisioned: 'True CapacityIsFound' }`. */
export function conditionsOf({ status }) {
  const all = status?.conditions ?? [];
  return Object.fromEntries(all.map((each) => [each.type, `${each.status} ${each.reason}`]));
}

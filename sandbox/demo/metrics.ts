import type { Sandbox } from '../sandbox.js';
import type { Step, Script } from './demo.js';

/** What examples/external-metrics/hpa.yaml scales on. */
const QUEUE = { name: 'queue.depth', tags: { queue: 'orders' }, perPod: 10 };

function queueHolds(messages: number, then: string, isDone: Step['isDone']): Step {
  return {
    title: `Datadog counts ${messages} messages in a queue: ${then}`,
    pods: messages / QUEUE.perPod,
    begin: ({ datadog }) => datadog.set(QUEUE.name, messages, QUEUE.tags),
    isDone,
  };
}

/** Nothing is touched but the metric. */
export const METRICS_SCRIPT: Script = {
  files: ['external-metrics/hpa.yaml', 'deployment.yaml', 'nodegroup.yaml'],
  steps: [
    queueHolds(10, 'the HPA wants one pod, on one machine', (now) => now.billed === 1),
    queueHolds(240, 'more pods, then more machines', (now, before) => now.billed > before.billed),
    queueHolds(10, 'the pods go, and then their machines', (now) => now.billed === 1),
  ],
};

export function metricCommands({ datadogMetricsUrl }: Sandbox): string[] {
  const query = new URLSearchParams({ name: QUEUE.name, ...QUEUE.tags, value: '200' });
  return [`curl -X POST '${datadogMetricsUrl}?${query.toString()}'`, 'kubectl get hpa'];
}

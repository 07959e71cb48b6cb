import { Command } from 'commander';
import { toObstacle } from '../../activities/state-monitor/refusals.js';
import { KubeError } from '../../adapters/kubernetes/errors.js';
import { MonitorCache } from '../../adapters/kubernetes/monitor-cache.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { until } from '../../sandbox/until.js';
import { addWorkerFlags, workerOptions } from '../../workers/options.js';
import { stateMonitor } from '../../workers/state-monitor/module.js';
import { recordingLogger } from '../support/logs.js';
import { storedMonitor } from '../support/monitors.js';

function optionsOf(...args) {
  const command = addWorkerFlags(new Command()).exitOverride();
  return workerOptions(command.configureOutput({ writeErr() {} }).parse(args, { from: 'user' }));
}

test('it is off by default, and resyncs the namespace monitoring every minute', () => {
  const defaults = { monitorNamespaces: ['monitoring'], monitorSyncPeriod: 60_000 };
  expect(optionsOf()).toMatchObject({ stateMonitor: false, ...defaults });
});

test('--monitor-namespaces is a list of namespaces', () => {
  expect(optionsOf('--monitor-namespaces=a, b,a').monitorNamespaces).toEqual(['a', 'b']);
  expect(() => optionsOf('--monitor-namespaces=a,*')).toThrow('Expected a namespace');
});

describe("the API server's answer", () => {
  const obstacle = (code, message) => toObstacle(new KubeError(code, 'Any', message));
  const denial = (resource) => obstacle(403, `User "us" cannot get resource "${resource}" in "a"`);

  test('that denies a right names the role that grants it, and no wider one', () => {
    expect(denial('pods').message).toContain('monitoring.yaml');
    expect(denial('deployments/scale').message).toContain('vpsie-autoscaler-monitor-targets');
    expect(denial('deployments/scale').message).not.toContain('monitoring.yaml');
  });

  test('that a webhook is down becomes a condition, and any other 500 is retried', () => {
    const message = 'Internal error occurred: failed calling webhook "policy.example.com"';
    expect(obstacle(500, message)).toEqual({ reason: 'Refused', message });
    expect(() => obstacle(500, 'etcdserver: leader changed')).toThrow('leader changed');
  });
});

test('a dry run says what it would keep', async () => {
  const node = (name) => ({
    metadata: { name },
    spec: {},
    status: { allocatable: { cpu: '2' }, conditions: [{ type: 'Ready', status: 'True' }] },
  });
  const objects = new Map([
    [Resource.stateMonitors, [storedMonitor({ nodesPerMonitor: 2 })]],
    [Resource.nodes, ['a', 'b', 'c'].map(node)],
  ]);
  const kube = {
    pages: (type) => [{ items: objects.get(type) ?? [], metadata: { resourceVersion: '1' } }],
    watch: () => new Promise(() => {}),
  };
  const { log, lines } = recordingLogger();
  const options = optionsOf('--dry-run');
  const feature = await stateMonitor.start({ kube, log, options, metrics: createMetrics() });
  await feature.observe(AbortSignal.abort());
  await feature.stop();
  expect(lines.join()).toContain('Would keep: Nodes: 3, cores: 6, replicas: 2');
});

test('a watch of pods or of a target that cannot start is logged', async () => {
  const scaleTargetRef = { kind: 'Deployment', name: 'dns' };
  const kube = {
    pages(type, { namespace }) {
      if (namespace) throw new KubeError(403, 'Forbidden', 'no right');
      const items = type === Resource.stateMonitors ? [storedMonitor({ scaleTargetRef })] : [];
      return [{ items, metadata: { resourceVersion: '1' } }];
    },
    watch: () => new Promise(() => {}),
  };
  const { log, lines } = recordingLogger();
  const cache = new MonitorCache(kube, ['monitoring'], log);
  await cache.start();
  await until('two warnings', () => lines.length === 2).finally(() => cache.stop());
  expect(lines.join()).toContain('Cannot watch pods in monitoring, and will keep trying: no right');
  expect(lines.join()).toContain('Cannot watch Deployment monitoring/dns');
});

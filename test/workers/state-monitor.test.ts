import { Command } from 'commander';
import { toObstacle } from '../../activities/state-monitor/pass.js';
import { KubeError } from '../../adapters/kubernetes/errors.js';
import { addWorkerFlags, workerOptions } from '../../workers/options.js';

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

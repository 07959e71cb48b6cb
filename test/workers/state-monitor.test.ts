import { Command } from 'commander';
import { toObstacle } from '../../activities/state-monitor/pass.js';
import { KubeError } from '../../adapters/kubernetes/errors.js';
import { groupOf } from '../../adapters/kubernetes/paths.js';
import { readManifests } from '../../sandbox/manifests.js';
import { addWorkerFlags, workerOptions } from '../../workers/options.js';
import { stateMonitor } from '../../workers/state-monitor/module.js';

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

test('its roles grant what it needs, and nothing more', async () => {
  const manifests = await readManifests('deploy/rbac/state-monitor.yaml');
  const [clusterWide, ...perNamespace] = manifests.filter(({ kind }) => kind === 'ClusterRole');
  const granted = (roles) =>
    roles
      .flatMap(({ rules }) => rules)
      .flatMap(({ apiGroups, resources, verbs }) =>
        resources.flatMap((resource) => verbs.map((verb) => `${verb} ${apiGroups} ${resource}`)),
      );
  const named = ({ verb, type, subresource }) =>
    `${verb} ${groupOf(type)} ${type.plural}${subresource ? `/${subresource}` : ''}`;

  const { access, accessInUse } = stateMonitor.needs(optionsOf('--state-monitor'));
  expect(granted([clusterWide]).sort()).toEqual(access.map(named).sort());
  expect(granted(perNamespace).sort()).toEqual(accessInUse.map(named).sort());
});

describe("the API server's answer", () => {
  const obstacle = (code, message) => toObstacle(new KubeError(code, 'Any', message));
  const denial = (resource) => obstacle(403, `User "us" cannot get resource "${resource}" in "a"`);

  test('that denies a right names the role that grants it, and no wider one', () => {
    expect(denial('pods').message).toContain('monitoring.yaml');
    expect(denial('deployments/scale').message).toContain('state-monitor-targets');
    expect(denial('deployments/scale').message).not.toContain('monitoring.yaml');
  });

  test('that a webhook is down becomes a condition, and any other 500 is retried', () => {
    const message = 'Internal error occurred: failed calling webhook "policy.example.com"';
    expect(obstacle(500, message)).toEqual({ reason: 'Refused', message });
    expect(() => obstacle(500, 'etcdserver: leader changed')).toThrow('leader changed');
  });
});

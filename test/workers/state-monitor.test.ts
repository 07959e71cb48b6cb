import { Command } from 'commander';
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

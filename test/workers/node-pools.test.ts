import { Command } from 'commander';
import { areOurLastHome } from '../../activities/node-pool/pool-nodes.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { nodePools } from '../../workers/node-pools/module.js';
import { addWorkerFlags, workerOptions } from '../../workers/options.js';

const KEY = '--google-secret-name=google-credentials';
const optionsOf = (...args) =>
  workerOptions(addWorkerFlags(new Command()).parse(args, { from: 'user' }));

test('credentials turn it on, unless it is turned off', () => {
  const choices = [[], [KEY], ['--google-workload-identity'], [KEY, '--gke-node-pools=false']];
  expect(choices.map((args) => nodePools.isOn(optionsOf(...args)))).toEqual([
    false,
    true,
    true,
    false,
  ]);
});

test.each([
  ['doomed', ['doomed'], true],
  ['doomed', ['doomed', 'spare'], false],
  ['control', ['doomed'], false],
])(
  'a worker on the node %s, with %j open, knows if a drain would strand it',
  async (home, open, stranded) => {
    const ready = { conditions: [{ type: 'Ready', status: 'True' }] };
    const list = async (type) =>
      type === Resource.pods
        ? [{ metadata: { name: 'worker-0' }, spec: { nodeName: home } }]
        : open.map((name) => ({ metadata: { name }, status: ready }));
    const dependencies = { kube: { list }, podName: 'worker-0' };
    expect(await areOurLastHome(dependencies, [{ name: 'doomed' }])).toBe(stranded);
  },
);

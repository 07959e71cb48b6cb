import { Command } from 'commander';
import { nodePools } from '../../workers/gke-node-pools/module.js';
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

import { jest } from '@jest/globals';
import { OUR_COSTS } from '../../core/scale-down/deletion-costs.js';
import { SCALE_IN_TAINT } from '../../core/scale-down/steering.js';
import { toNode } from '../../core/scheduling/node.js';
import { DELETION_COST, toPod } from '../../core/scheduling/pod.js';
import { listen } from '../../workers/nodes/triggers.js';
import { rawNode } from '../support/builders.js';
import { record } from '../support/records.js';

function watchOf(objects = []) {
  const watch = { all: () => objects, onChange: (listener) => (watch.change = listener) };
  return watch;
}

afterEach(() => jest.useRealTimers());

test('the marks that steer scale-in start no decision and wake no machine', () => {
  jest.useFakeTimers();
  const [pods, nodes, resourceSlices] = [watchOf(), watchOf(), watchOf()];
  const records = watchOf([record('r', { phase: 'Ready', nodeName: 'n' })]);
  const cache = { cluster: { pods, nodes, resourceSlices }, groups: watchOf(), records };
  const others = { watch: watchOf() };
  const listener = { autoscaler: jest.fn(), machine: jest.fn() };
  listen({ cache, stopSwitch: others, policy: others, clouds: watchOf() }, listener);
  const wakes = () => {
    jest.runAllTimers();
    return [listener.autoscaler.mock.calls.length, listener.machine.mock.calls.length];
  };
  const node = (...taints) => toNode(rawNode('n', { taints }));
  const pod = (annotations) =>
    toPod({ metadata: { name: 'p', annotations }, spec: { nodeName: 'n', containers: [] } });

  nodes.change(node(), node(SCALE_IN_TAINT));
  nodes.change(node(SCALE_IN_TAINT), node());
  pods.change(pod({}), pod({ [DELETION_COST]: String(OUR_COSTS.highest) }));
  expect(wakes()).toEqual([0, 0]);
  nodes.change(node(), node({ ...SCALE_IN_TAINT, key: 'theirs' }));
  expect(wakes()).toEqual([1, 1]);
  pods.change(pod({}), pod({ [DELETION_COST]: '-7' }));
  expect(wakes()).toEqual([2, 1]);
});

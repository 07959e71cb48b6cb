import { deletionWait } from '../../../core/drain/deletion-wait.js';
import { toNode } from '../../../core/scheduling/node.js';
import { HOUR, MINUTE } from '../../../core/time.js';
import { rawNode } from '../../support/builders.js';

const waitOf = (node, more = {}) =>
  deletionWait({
    node: toNode(rawNode('a', node)),
    volumes: [],
    mustDetach: false,
    elapsed: 0,
    detachTimeout: MINUTE,
    ...more,
  })?.reason;

test('a delay-deletion annotation holds an empty node for two minutes, whatever its value', () => {
  const annotations = { 'delay-deletion.cluster-autoscaler.kubernetes.io/logs': '' };
  expect(waitOf({})).toBeUndefined();
  expect(waitOf({ annotations }, { elapsed: 2 * MINUTE - 1 })).toContain('kubernetes.io/logs');
  expect(waitOf({ annotations }, { elapsed: 2 * MINUTE })).toBeUndefined();
});

test('a volume holds a live node until the timeout, and a dead one not at all', () => {
  const volumes = ['data'];
  expect(waitOf({}, { volumes })).toBe('waiting for volumes to detach: data');
  expect(waitOf({}, { volumes, elapsed: MINUTE })).toBeUndefined();
  expect(waitOf({ ready: false }, { volumes })).toBeUndefined();
});

test('where volumes must be detached it holds any node for good, and names the way out', () => {
  const strict = { volumes: ['data'], mustDetach: true, elapsed: HOUR };
  expect(waitOf({}, strict)).toBe('waiting for volumes to detach: data');
  expect(waitOf({ ready: false }, strict)).toContain(
    'kubectl taint node a node.kubernetes.io/out-of-service',
  );
});

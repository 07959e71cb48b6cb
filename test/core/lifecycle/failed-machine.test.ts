import { whyFailedMachineStays } from '../../../core/lifecycle/failed-machine.js';
import { Annotation } from '../../../core/api/names.js';
import { toNode } from '../../../core/scheduling/node.js';
import { HOUR } from '../../../core/time.js';
import { NOW, rawNode } from '../../support/builders.js';
import { ago, record } from '../../support/records.js';
import { worldOf } from '../scale-up/support.js';

const broken = (name, options = {}) =>
  rawNode(name, { ready: false, createdAt: NOW - HOUR, ...options });
const PROTECTED = { annotations: { [Annotation.protected]: 'true' } };
const DELETED = { metadata: { deletionTimestamp: ago(1) } };
const PREEMPTED = { failure: { code: 'Preempted', at: ago(1) } };
const OUTAGE = [broken('a'), broken('b')];

test.each([
  ['goes', {}, {}, [], /^goes$/],
  ['stays if its Node is marked, Ready or not', {}, PROTECTED, [], /is marked/],
  ['stays while the brake is on', {}, {}, OUTAGE, /more than a third/],
  ['goes past the brake if it was preempted', PREEMPTED, {}, OUTAGE, /^goes$/],
  ['goes past both if its record is deleted', DELETED, PROTECTED, OUTAGE, /^goes$/],
])('a Failed machine %s', (_, fields, marks, others, expected) => {
  const failed = record('r', { phase: 'Failed', hostname: 'w1', ...fields });
  const node = toNode(broken('w1', marks));
  expect(whyFailedMachineStays(failed, node, worldOf(others)) ?? 'goes').toMatch(expected);
});

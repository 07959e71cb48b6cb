import { explainNode } from '../../cli/explanations.js';
import { toTables } from '../../cli/plan-output.js';
import { preview } from '../../core/decisions/preview.js';
import { Scene } from '../core/scale-down/scene.js';

const pods = [{ volumes: [{ name: 'cache', emptyDir: {} }] }];
const world = new Scene().node('a', { pods }).node('b', { pods }).world();
const WAY_OUT = 'spec.disruption.drain.deleteEmptyDirData: true';

test('plan lists the nodes that blockers keep, with their cost and the way out', () => {
  const tables = toTables(preview(world), world);
  expect(tables).toMatch(/a +kube-system\/web +40.00 +LocalStorage: pod default\/a-0/);
  expect(tables).toContain(
    `LocalStorage keeps 2 nodes, at 80.00 a month. To lift it, set ${WAY_OUT}`,
  );
});

test('explain says the same of one node', () => {
  expect(explainNode('a', world, { ignoreWaits: true })).toContain(
    `That costs 40.00 a month. To let it go, set ${WAY_OUT}`,
  );
});

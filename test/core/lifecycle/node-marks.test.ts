import {
  cordon,
  disown,
  releaseHold,
  renewHold,
  uncordon,
  withNodeTemplate,
} from '../../../core/lifecycle/node-marks.js';
import { Annotation, Label, TaintKey } from '../../../core/api/names.js';

const theirs = { key: 'theirs', effect: 'NoSchedule' };
const ours = { key: 'gpu', value: 'yes', effect: 'NoSchedule' };
const bare = (spec = {}) => ({
  metadata: { name: 'n', uid: 'uid-n', labels: { zone: 'a' } },
  spec: { taints: [theirs], ...spec },
});
const template = { labels: { tier: 'web', [Label.nodeGroup]: 'web' }, taints: [ours] };
const taintKeys = ({ spec }) => spec.taints.map(({ key }) => key);

test("a changed template replaces ours and keeps others' labels and taints", () => {
  const changed = { ...ours, value: 'no' };
  const node = withNodeTemplate(withNodeTemplate(bare(), template), {
    labels: { team: 'x' },
    taints: [changed],
  });
  expect(node.metadata.labels).toEqual({ zone: 'a', team: 'x' });
  expect(node.spec.taints).toEqual([theirs, changed]);
});

test("a Node that may be someone else's keeps its own labels, then and when it is given back", () => {
  const node = withNodeTemplate(bare(), {
    labels: { zone: 'b', tier: 'web' },
    taints: [],
    isUnproven: true,
  });
  expect(node.metadata.labels).toEqual({ zone: 'a', tier: 'web' });
  expect(withNodeTemplate(node, { labels: {}, taints: [] }).metadata.labels).toEqual({ zone: 'a' });
});

test('applying the same template again changes nothing', () => {
  const node = withNodeTemplate(bare(), template);
  expect(withNodeTemplate(node, template)).toEqual(node);
});

test('the hold goes on once, and does not come back after it is lifted', () => {
  const held = withNodeTemplate(bare(), { ...template, holdUntil: 0 });
  expect(taintKeys(held)).toContain(TaintKey.hold);
  expect(held.metadata.annotations[Annotation.holdUntil]).toBe('1970-01-01T00:00:00.000Z');
  expect(taintKeys(withNodeTemplate(releaseHold(held), { ...template, holdUntil: 5 }))).toEqual([
    'theirs',
    'gpu',
  ]);
});

test('uncordoning undoes a drain, even one that was cordoned twice', () => {
  const serving = withNodeTemplate(bare(), template);
  const cordoned = cordon(cordon(serving, 0), 1);
  expect(cordoned.spec.unschedulable).toBe(true);
  expect(cordoned.metadata.labels).toHaveProperty([Label.excludeFromLoadBalancers]);
  expect(uncordon(cordoned).spec).toEqual(serving.spec);
  expect(uncordon(cordoned).metadata.labels).toEqual(serving.metadata.labels);
});

test("uncordoning leaves a person's cordon in place", () => {
  expect(uncordon(cordon(bare({ unschedulable: true }), 0)).spec.unschedulable).toBe(true);
});

test('a disowned node keeps what its pods rely on', () => {
  const steered = bare({ taints: [theirs, { key: TaintKey.scaleIn, effect: 'PreferNoSchedule' }] });
  const node = disown(
    cordon(withNodeTemplate(steered, { ...template, holdUntil: 0 }), 0),
    'default/a',
  );
  expect(node.metadata.labels).toEqual({ zone: 'a', tier: 'web' });
  expect(node.spec).toEqual({ taints: [theirs, ours] });
});

test('a hold is renewed only while it is on', () => {
  const held = withNodeTemplate(bare(), { ...template, holdUntil: 0 });
  const { annotations } = renewHold(held, 30_000).metadata;
  expect(Date.parse(annotations[Annotation.holdUntil])).toBe(30_000);
  expect(renewHold(releaseHold(held), 30_000)).toEqual(releaseHold(held));
});

test("a hold has no value until it is renewed, and then keeps its node's", () => {
  const hold = { key: TaintKey.hold, effect: 'NoSchedule' };
  const held = withNodeTemplate(bare(), { ...template, holdUntil: 0 });
  expect(withNodeTemplate(renewHold(held, 1), template).spec.taints).toContainEqual({
    ...hold,
    value: 'uid-n',
  });
  expect(held.spec.taints).toContainEqual(hold);
});

describe('a NoExecute taint', () => {
  const evicting = { ...ours, effect: 'NoExecute' };
  const asking = (taint, mayEvict = false) => ({ labels: {}, taints: [taint], mayEvict });

  test('is NoSchedule until it may evict, and then stays', () => {
    const waiting = withNodeTemplate(bare(), asking(evicting));
    expect(waiting.spec.taints).toEqual([theirs, ours]);
    const tainted = withNodeTemplate(waiting, asking(evicting, true));
    expect(tainted.spec.taints).toEqual([theirs, evicting]);
    expect(withNodeTemplate(tainted, asking(evicting))).toEqual(tainted);
  });

  test('starts over when its value changes', () => {
    const changed = withNodeTemplate(
      withNodeTemplate(bare(), asking(evicting, true)),
      asking({ ...evicting, value: 'no' }),
    );
    expect(changed.spec.taints).toEqual([theirs, { ...ours, value: 'no' }]);
  });

  test("leaves someone else's NoSchedule taint of the same key alone", () => {
    const taint = { key: 'theirs', value: 'x', effect: 'NoExecute' };
    expect(
      withNodeTemplate(withNodeTemplate(bare(), asking(taint)), asking(taint, true)).spec.taints,
    ).toEqual([theirs, taint]);
  });
});

test("an alias copies a label of the Node or of the group, and goes with the group's field", () => {
  const labelAliases = { place: 'zone', level: 'tier', absent: 'nothing', zone: 'tier' };
  const node = withNodeTemplate(bare(), { labels: { tier: 'web' }, labelAliases, taints: [] });
  expect(node.metadata.labels).toEqual({ zone: 'a', tier: 'web', place: 'a', level: 'web' });
  expect(withNodeTemplate(node, { labels: {}, taints: [] }).metadata.labels).toEqual({ zone: 'a' });
});

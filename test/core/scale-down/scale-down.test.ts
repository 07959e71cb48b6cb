import { blockedReasonOf } from '../../../core/scale-down/verdicts.js';
import { Annotation, Label, TaintKey } from '../../../core/api/names.js';
import { HOUR, MINUTE, SECOND, toTimestamp } from '../../../core/time.js';
import { machine, NOW, rawPod } from '../../support/builders.js';
import { leaving, podBudget, PROMPT, Scene, unneededSince } from './scene.js';

const CA = 'cluster-autoscaler.kubernetes.io';
const plain = (spec = {}, overrides = {}) =>
  new Scene({ costOptimization: { enabled: false }, ...spec }, overrides);
/** Node `a` is underused, and its pod fits on `b`. */
const underused = (pod = {}, setup = {}, spec = {}) =>
  plain(spec)
    .node('a', { pods: [{ cpu: 1, ...pod }], ...setup })
    .node('b', { pods: [2.5] });
const unlimited = { disruption: { budgets: [{ nodes: '100%' }] } };

describe('unneeded nodes', () => {
  it('go when empty, all at once, but for minNodes', () => {
    const daemon = { owner: { kind: 'DaemonSet', name: 'logs' }, cpu: 3 };
    const plan = plain({ minNodes: 1 })
      .node('a')
      .node('b')
      .node('c', { pods: [daemon] })
      .plan();
    expect(plan.steps).toEqual(['Empty a', 'Empty b']);
    expect(plan.actions[0].monthlySaving).toBe(40);
    expect(plan.verdict('c')).toMatchObject({ removable: false, code: 'MinNodes' });
    expect(blockedReasonOf('MinNodes')).toBe('min_nodes');
  });

  it('go when underused and their pods fit elsewhere', () => {
    const plan = underused().plan();
    expect(plan.steps).toEqual(['Underused a']);
    expect(plan.verdict('b').code).toBe('Needed');
  });

  it('follow the thresholds, and the switch', () => {
    const policy = (more) => ({ scaleDownPolicy: { ...PROMPT, ...more } });
    expect(underused({}, {}, policy({ cpuThreshold: 25 })).plan().steps).toEqual([]);
    expect(underused({ memory: '5Gi' }).plan().steps).toEqual([]);
    expect(
      underused({}, {}, policy({ enabled: false }))
        .plan()
        .verdict('a').code,
    ).toBe('Disabled');
  });

  it("may drain onto someone else's node, which is never removed", () => {
    expect(
      plain()
        .node('a', { pods: [1] })
        .foreign('x')
        .foreign('y')
        .plan().steps,
    ).toEqual(['Underused a']);
  });

  it('never drain onto the same room, nor onto room that a leaving node needs', () => {
    const scene = plain(unlimited)
      .node('a', { pods: [1.5] })
      .foreign('x', { pods: [2.5] });
    scene.node('b', { pods: [1.5], node: { taints: [{ key: 'own', effect: 'NoSchedule' }] } });
    expect(scene.plan().steps).toHaveLength(1);
    Object.assign(scene.fleet.machines[1], leaving('Underused'));
    expect(scene.plan().verdict('a')).toMatchObject({
      code: 'NoRoom',
      reason: expect.stringContaining('pod default/b-0'),
    });
  });

  it('do not count on a machine that has yet to come', () => {
    const scene = plain().node('a', { pods: [1] });
    scene.fleet.machines.push(machine('new', { state: 'arriving' }));
    expect(scene.plan().steps).toEqual([]);
  });

  it('stay for anti-affinity', () => {
    const term = { topologyKey: Label.hostname, labelSelector: { matchLabels: { app: 'db' } } };
    const affinity = {
      podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] },
    };
    const pods = [{ labels: { app: 'db' }, affinity }];
    expect(plain().node('a', { pods }).node('b', { pods }).plan().verdict('a').code).toBe(
      'Affinity',
    );
  });

  it('stay for pending pods that fit them, and while held', () => {
    const hold = { taints: [{ key: TaintKey.hold, effect: 'NoSchedule' }] };
    const untried = {
      status: { conditions: [] },
      metadata: { creationTimestamp: toTimestamp(NOW) },
    };
    expect(plain().node('a').add(rawPod('p')).plan().verdict('a').code).toBe('Expected');
    expect(plain().node('a').add(rawPod('p', untried)).plan().verdict('a').code).toBe('Expected');
    expect(plain().node('a', { node: hold }).plan().verdict('a').code).toBe('Expected');
  });

  it('go in spite of a pending pod that fits nowhere', () => {
    const impossible = rawPod('p', { nodeSelector: { no: 'where' } });
    expect(plain().node('a').add(impossible).plan().steps).toEqual(['Empty a']);
  });

  it('go when the pod that they were bought for will not run on them', () => {
    const scene = plain().node('a').add(rawPod('p'));
    const shape = scene.world().cluster.pods[0].shape.id;
    scene.group.status.unhelpful = [{ offering: 'medium', shape, until: toTimestamp(NOW + HOUR) }];
    expect(scene.plan().steps).toEqual(['Empty a']);
  });

  it('leave the headroom', () => {
    const headroom = { pods: [{ count: 2, requests: { cpu: '3' } }] };
    const plan = plain({ headroom }).node('a').node('b').node('c').plan();
    expect(plan.steps).toEqual(['Empty a']);
    expect(plan.verdict('b').code).toBe('Headroom');
  });

  it('stay in a halted group, with no group, and while unproven', () => {
    const halted = { code: 'Paused', reason: 'is paused' };
    expect(plain({}, { halted }).node('a').plan().verdict('a').reason).toBe(
      'kube-system/web is paused',
    );
    const plan = plain()
      .node('a', { machine: { unproven: true } })
      .node('b', { machine: { group: 'kube-system/gone' } })
      .plan();
    expect(plan.verdicts.map(({ code }) => code)).toEqual(['Unproven', 'Halted']);
  });
});

describe('protection', () => {
  const scratch = { volumes: [{ name: 'data', emptyDir: {} }] };

  it.each([
    ['ProtectedPod', { annotations: { [`${CA}/safe-to-evict`]: 'false' } }],
    ['ProtectedPod', { annotations: { [`${CA}/safe-to-evict`]: 'on-completion' } }],
    ['ProtectedPod', { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } }],
    ['ProtectedPod', { annotations: { 'karpenter.sh/do-not-disrupt': '25h' } }],
    ['BarePod', { owner: null }],
    ['LocalStorage', scratch],
    ['LocalStorage', { ...scratch, annotations: { [`${CA}/safe-to-evict-local-volumes`]: 'tmp' } }],
  ])('keeps a node as %s for %j', (code, pod) => {
    const verdict = underused(pod).plan().verdict('a');
    expect(verdict).toMatchObject({ removable: false, code });
    expect(verdict.reason).toContain('pod default/a-0');
  });

  it.each([
    { owner: null, annotations: { [`${CA}/safe-to-evict`]: 'true' } },
    { ...scratch, annotations: { [`${CA}/safe-to-evict-local-volumes`]: 'tmp, data' } },
    { volumes: [{ name: 'data', emptyDir: { medium: 'Memory' } }] },
    { annotations: { 'karpenter.sh/do-not-disrupt': '23h' } },
    { annotations: { 'karpenter.sh/do-not-disrupt': 'soon' } },
    { owner: null, priority: -11, cpu: 4 },
  ])('does not cover %j', (pod) => {
    expect(underused(pod).plan().steps).toEqual(['Underused a']);
  });

  it.each([
    { labels: { [Label.scaleDownDisabled]: 'true' } },
    { annotations: { [Annotation.protected]: 'true' } },
    { annotations: { [Annotation.scaleDown]: 'disabled' } },
    { annotations: { [Annotation.creationReason]: 'manual' } },
    { annotations: { [Annotation.scaleDownAllowedHours]: '22:00-06:00' } },
    { annotations: { [`${CA}/scale-down-disabled`]: 'true' } },
    { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } },
    { unschedulable: true },
  ])('keeps a node with %j', (node) => {
    expect(plain().node('a', { node }).plan().verdict('a').code).toBe('ProtectedNode');
  });

  it('lets a node go during its allowed hours, across midnight', () => {
    const node = { annotations: { [Annotation.scaleDownAllowedHours]: '22:00-06:00' } };
    const scene = plain().node('a', { node });
    expect(scene.plan().recheckAt).toBe(NOW + 10 * HOUR);
    expect(scene.plan({ now: NOW + 13 * HOUR }).steps).toEqual(['Empty a']);
  });

  it('names the PodDisruptionBudget that holds a node', () => {
    const scene = () => underused({ labels: { app: 'web' } });
    expect(scene().add(podBudget('web', 0)).plan().verdict('a').reason).toBe(
      'PodDisruptionBudget default/web allows no eviction of pod default/a-0',
    );
    const twice = scene().add(podBudget('web', 1), podBudget('web', 1, 'other'));
    expect(twice.plan().verdict('a').reason).toContain('two PodDisruptionBudgets');
  });

  it("shares a PodDisruptionBudget's allowance among all drains", () => {
    const pods = [{ labels: { app: 'web' } }];
    const scene = plain(unlimited).node('a', { pods }).node('b', { pods }).foreign('x');
    scene.add(podBudget('web', 1));
    expect(scene.plan().steps).toEqual(['Underused a']);
    Object.assign(scene.fleet.machines[0], leaving('Underused'));
    expect(scene.plan().verdict('b')).toMatchObject({
      removable: true,
      code: 'PodDisruptionBudget',
    });
  });
});

describe('waiting', () => {
  const patient = (spec = {}, status = {}) => plain({ scaleDownPolicy: {}, ...spec }, { status });

  it('starts the window, and grants when it ends', () => {
    const first = patient().node('a').plan();
    expect(first.verdict('a')).toMatchObject({ removable: true, code: 'Stabilizing' });
    expect(first.recheckAt).toBe(NOW + 10 * MINUTE);
    const scene = patient().node('a', { machine: unneededSince(NOW) });
    expect(scene.plan({ now: NOW + 10 * MINUTE - 1 }).verdicts).toEqual(first.verdicts);
    expect(scene.plan({ now: NOW + 10 * MINUTE }).steps).toEqual(['Empty a']);
  });

  it('holds a new round for the cooldown, and lets the last one finish', () => {
    const plan = patient(
      { scaleDownPolicy: { cooldownSeconds: 600 } },
      { lastScaleDownTime: toTimestamp(NOW - 2 * MINUTE) },
    )
      .node('a', { machine: unneededSince(NOW - 13 * MINUTE) })
      .node('b', { machine: unneededSince(NOW - 11 * MINUTE) })
      .plan();
    expect(plan.steps).toEqual(['Empty a']);
    expect([plan.verdict('b').code, plan.recheckAt]).toEqual(['Cooldown', NOW + 8 * MINUTE]);
  });

  it('drains within the budget', () => {
    const plan = plain()
      .node('a', { pods: [1] })
      .node('b', { pods: [1] })
      .foreign('x')
      .plan();
    expect(plan.steps).toEqual(['Underused a']);
    expect(plan.verdict('b')).toMatchObject({ removable: true, code: 'Budget' });
  });

  it('keeps a paid machine until shortly before its period ends', () => {
    const scene = plain({ disruption: { billingPeriod: '1h' } });
    scene.node('a', { machine: { createdAt: NOW - 70 * MINUTE } });
    expect(scene.plan()).toMatchObject({ steps: [], recheckAt: NOW + 40 * MINUTE });
    expect(scene.plan({ now: NOW + 40 * MINUTE }).steps).toEqual(['Empty a']);
    expect(scene.plan({ now: NOW + 50 * MINUTE }).steps).toEqual([]);
  });

  it('backs off from a node whose drain was undone', () => {
    const scene = underused({}, { machine: { drainFailedAt: NOW } });
    expect(scene.plan()).toMatchObject({ steps: [], recheckAt: NOW + 3 * MINUTE });
    expect(scene.plan({ now: NOW + 3 * MINUTE }).steps).toEqual(['Underused a']);
  });

  it('works off the backlog of an outage slowly', () => {
    const overdue = { machine: unneededSince(NOW - HOUR) };
    const scene = patient().node('a', overdue).node('b', overdue).node('c', overdue);
    const plan = scene.plan({ startedAt: NOW - SECOND });
    expect(plan).toMatchObject({ steps: ['Empty a'], recheckAt: NOW + 30 * SECOND });
    expect(scene.plan({ startedAt: NOW - 2 * HOUR }).steps).toHaveLength(3);
  });

  it('is skipped by an offline plan', () => {
    const scene = patient({ disruption: { budgets: [{ nodes: 0 }], billingPeriod: '1h' } });
    expect(scene.node('a').node('b').plan({ ignoreWaits: true }).steps).toHaveLength(2);
  });
});

it('a node that was promised the free room keeps it, whatever the words of its verdict', () => {
  const { verdict } = unneededSince(NOW);
  const promised = { verdict: { ...verdict, removal: 'Underused' } };
  const scene = (machine) =>
    plain(unlimited)
      .node('a', { pods: [1.5] })
      .node('b', { pods: [{ cpu: 1.8, nodeSelector: { spare: 'yes' } }], machine })
      .foreign('x', { node: { cpu: 2, labels: { spare: 'yes' } } });
  expect(scene({ verdict }).plan().actions[0].machines[0].nodeName).toBe('a');
  expect(scene(promised).plan().actions[0].machines[0].nodeName).toBe('b');
});

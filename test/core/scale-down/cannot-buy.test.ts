import { driftIn } from '../../../core/scale-down/drift.js';
import { revisionOf } from '../../../core/fleet/group.js';
import { group, machine, offering } from '../../support/builders.js';
import { Scene } from './scene.js';

describe('a group that cannot buy', () => {
  const halted = { code: 'Broken', reason: 'cannot scale: no size on offer matches' };
  const broken = (catalogue, spec = {}) =>
    new Scene({ offeringIDs: ['medium'], ...spec }, { halted, catalogue });

  it.each([
    ['its size is off sale', [offering('large', { cpu: 8 })]],
    ['its catalogue cannot be read', []],
  ])('as %s, still scales down and repairs, and replaces nothing', (_, catalogue) => {
    const scene = broken(catalogue, { disruption: { maxNodeAge: '1h', rollout: { maxSurge: 9 } } })
      .node('a')
      .node('b', { pods: [1] })
      .node('c', { pods: [2.5] })
      .node('d', { node: { ready: false } });
    const { steps, verdict } = scene.plan();
    expect(steps).toEqual(['Unhealthy d', 'Expired a', 'Underused b']);
    expect(verdict('c').reason).toContain('no replacement is on sale');
    scene.group.spec.disruption = {};
    expect(scene.plan().steps).toEqual(['Unhealthy d', 'Empty a', 'Underused b']);
  });

  it('goes on with a drain that is under way', () => {
    const retirement = { code: 'Underused', requestedAt: '2026-01-15T12:00:00Z' };
    const scene = broken([]).node('a', { pods: [1], machine: { state: 'leaving', retirement } });
    expect(scene.foreign('x').drain('a').evict).toEqual(['a-0']);
  });
});

it('a size that goes off sale has not drifted, though its alias names another size too', () => {
  const sizes = { offeringIDs: ['standard'] };
  const rollout = { phase: 'Complete', revision: revisionOf(sizes), lastGood: sizes };
  const catalogue = [offering('large', { aliases: ['standard'] })];
  expect(
    driftIn(group('web', sizes, { catalogue, status: { rollout } }))(machine('a')),
  ).toBeUndefined();
});

it("the provider's own upgrade holds every removal but a repair", () => {
  const catalogue = [offering('medium', { removalsWaitFor: 'the upgrade of pool web' })];
  const scene = (spec) => new Scene(spec, { catalogue }).node('a');
  expect(scene({}).plan().verdict('a').reason).toBe('it waits for the upgrade of pool web');
  expect(scene({ replicas: 0 }).plan().steps).toEqual([]);
  expect(
    scene({})
      .node('b', { node: { ready: false } })
      .plan().steps,
  ).toEqual(['Unhealthy b']);
});

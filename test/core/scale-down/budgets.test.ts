import { budgetProblem, Budgets } from '../../../core/scale-down/budgets.js';
import { HOUR } from '../../../core/time.js';
import { group, machine, NOW } from '../../support/builders.js';
import { leaving } from './scene.js';

const machines = (count) => Array.from({ length: count }, (_, index) => machine(`n${index}`));
const specWith = (...budgets) => group('web', { disruption: { budgets } }).spec;
const officeHours = { nodes: 0, schedule: '0 9 * * mon-fri', duration: '8h' };

describe('budgets', () => {
  it('allow 10% of drains by default, rounded up, and every empty node', () => {
    const budgets = new Budgets(group().spec, machines(11), NOW);
    expect(budgets.left('Underused')).toBe(2);
    expect(budgets.left('Drifted')).toBe(2);
    expect(budgets.left('Unhealthy')).toBe(2);
    expect(budgets.left('Empty')).toBe(Infinity);
  });

  it('leave the pace of a rollout to maxSurge when only that is set', () => {
    const { spec } = group('web', { disruption: { rollout: { maxSurge: 3 } } });
    expect(new Budgets(spec, machines(6), NOW).left('Drifted')).toBe(Infinity);
  });

  it('count machines that are already leaving, under the strictest that applies', () => {
    const spec = specWith({ nodes: '50%' }, { nodes: 2, reasons: ['Drifted'] });
    const budgets = new Budgets(spec, [...machines(9), machine('x', leaving('Drifted'))], NOW);
    expect([budgets.left('Drifted'), budgets.left('Empty')]).toEqual([1, 4]);
  });

  it('never hold back a resize, nor a repair unless they name it', () => {
    const budgets = new Budgets(specWith({ nodes: 0 }), machines(3), NOW);
    expect([budgets.left('Resized'), budgets.left('Unhealthy')]).toEqual([Infinity, 1]);
    const named = specWith({ nodes: 0, reasons: ['Unhealthy'] });
    expect(new Budgets(named, machines(3), NOW).left('Unhealthy')).toBe(0);
  });

  it.each([
    ['just before it opens', NOW - 3 * HOUR - 1, Infinity, NOW - 3 * HOUR],
    ['as it opens', NOW - 3 * HOUR, 0, NOW + 5 * HOUR],
    ['just before it closes', NOW + 5 * HOUR - 1, 0, NOW + 5 * HOUR],
    ['as it closes', NOW + 5 * HOUR, Infinity, NOW + 21 * HOUR],
  ])('follow a window %s', (_, now, left, changesAt) => {
    const budgets = new Budgets(specWith(officeHours), machines(3), now);
    expect([budgets.left('Empty'), budgets.changesAt]).toEqual([left, changesAt]);
  });

  it('read a window in its time zone', () => {
    const spec = specWith({ ...officeHours, timeZone: 'America/New_York' });
    const budgets = new Budgets(spec, machines(3), NOW);
    expect([budgets.left('Empty'), budgets.changesAt]).toEqual([Infinity, NOW + 2 * HOUR]);
  });

  it.each([
    { nodes: 'many' },
    { nodes: 5, schedule: '0 0 31 2 *', duration: '1h' },
    { nodes: 5, schedule: 'noon', duration: '1h' },
    { nodes: 5, schedule: '2030-01-01T00:00:00', duration: '1h' },
    { nodes: 5, schedule: '@daily' },
    { nodes: 5, schedule: '@daily', duration: '1h', timeZone: 'Mars/Base' },
  ])('allow no disruption when one is invalid: %j', (budget) => {
    const spec = specWith({ nodes: 9 }, budget);
    expect(budgetProblem(spec)).toContain('budgets[1]');
    expect(new Budgets(spec, machines(3), NOW).left('Empty')).toBe(0);
  });
});

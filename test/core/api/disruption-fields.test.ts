import { budgetProblem } from '../../../core/scale-down/budgets.js';
import { nodeGroupSpec } from '../../../core/api/node-group.js';

const parse = (disruption) => nodeGroupSpec.safeParse({ minNodes: 0, maxNodes: 1, disruption });
const windowed = (overrides) => ({
  budgets: [{ nodes: 0, schedule: '@daily', duration: '1h', ...overrides }],
});

describe('spec.disruption', () => {
  it.each([
    '0 9 * * MON-fri',
    '*/15 1-5,7 1,15 jan-mar *',
    '0 0 * * 7',
    '0 8-18/2 * * *',
    '@weekly',
  ])('accepts the schedule %s, which the planner can read', (schedule) => {
    const { data, error } = parse(windowed({ schedule, timeZone: 'Europe/Berlin' }));
    expect(error).toBeUndefined();
    expect(budgetProblem(data!)).toBeUndefined();
  });

  it.each([
    [windowed({ nodes: '110%' }), 'percentage from 0% to 100%'],
    [windowed({ nodes: -1 }), 'must be a count'],
    [windowed({ schedule: '0 25 * * *' }), 'cron schedule of five fields'],
    [windowed({ schedule: '0 0 9 * * *' }), 'cron schedule of five fields'],
    [windowed({ schedule: '0 22-2 * * *' }), 'from low to high'],
    [windowed({ timeZone: 'Mars/Base' }), 'must be a time zone'],
    [windowed({ duration: undefined }), 'must be set together'],
    [windowed({ duration: '0s' }), 'longer than 0'],
    [{ budgets: [{ nodes: 1, timeZone: 'UTC' }] }, 'needs a schedule'],
    [{ rollout: { maxSurge: 0, maxUnavailable: '0%' } }, 'must not both be 0'],
  ])('refuses %j', (disruption, message) => {
    expect(parse(disruption).error?.issues[0].message).toContain(message);
  });
});

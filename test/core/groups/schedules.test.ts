import { toTables } from '../../../cli/status/tables.js';
import { explainNode } from '../../../cli/explain/node.js';
import { explainPod } from '../../../cli/explain/pods.js';
import { nodeGroupSpec } from '../../../core/api/node-group.js';
import { NO_MEMORY } from '../../../core/decisions/memory.js';
import { decideScaleDown } from '../../../core/decisions/scale-down.js';
import { decideScaleUp } from '../../../core/decisions/scale-up.js';
import { newSlowestBoot } from '../../../core/groups/boot-time.js';
import { resultOfCommand } from '../../../core/groups/commands.js';
import { overviewOf } from '../../../core/groups/overview.js';
import { resolveGroup } from '../../../core/groups/resolve.js';
import { withSchedules } from '../../../core/groups/schedules.js';
import { groupConditions, summarizeGroup } from '../../../core/groups/status.js';
import { toCluster } from '../../../core/scheduling/cluster.js';
import { HOUR, MINUTE, SECOND, toTimestamp } from '../../../core/time.js';
import { fleet, group, machine, NOW, offering, rawNode, rawPod } from '../../support/builders.js';
import { nodeGroup } from '../../support/records.js';

/** NOW is noon on a Thursday, and so is the start of this window. */
const atNoon = (fields) => ({ schedule: '0 12 * * mon-fri', duration: '3h', ...fields });
const CLOSE = NOW + 3 * HOUR;
const LEAD = 5 * MINUTE;
const web = (schedules, spec = {}) =>
  group('web', { minNodes: 1, maxNodes: 8, schedules, ...spec });

function boundsAt(time, schedules, spec = {}) {
  const { minNodes, maxNodes } = withSchedules(web(schedules, spec), time).spec;
  return [minNodes, maxNodes];
}

describe('a schedule', () => {
  test.each([
    ['before its early start', NOW - LEAD - 1, [1, 8]],
    ['at its early start', NOW - LEAD, [10, 10]],
    ['as it opens', NOW, [10, 20]],
    ['just before it closes', CLOSE - 1, [10, 20]],
    ['as it closes', CLOSE, [1, 8]],
    ['on a Saturday', NOW + 48 * HOUR, [1, 8]],
  ])('that raises the bounds, %s', (_, time, bounds) => {
    expect(boundsAt(time, [atNoon({ minNodes: 10, maxNodes: 20 })])).toEqual(bounds);
  });

  test.each([
    ['does not start early', NOW - 1, [1, 8]],
    ['holds as it opens', NOW, [0, 0]],
    ['ends early only for the machines that must be Ready after it', CLOSE - 1, [1, 1]],
  ])('that lowers the bounds %s', (_, time, bounds) => {
    expect(boundsAt(time, [atNoon({ minNodes: 0, maxNodes: 0 })])).toEqual(bounds);
  });

  test('that only lowers maxNodes holds to its end', () => {
    expect(boundsAt(CLOSE - 1, [atNoon({ maxNodes: 2 })])).toEqual([1, 2]);
  });

  test('starts early even if it is shorter than a boot', () => {
    expect(boundsAt(NOW - MINUTE, [atNoon({ minNodes: 6, duration: '1.0001s' })])).toEqual([6, 8]);
  });

  test('adds headroom early, and takes it away on time', () => {
    const headroomAt = (time, headroom) =>
      withSchedules(web([atNoon({ headroom })], { headroom: { percent: 10 } }), time).spec.headroom;
    expect(headroomAt(NOW - LEAD, { percent: 50 }).percent).toBe(50);
    expect(headroomAt(NOW - 1, {})).toEqual({ percent: 10 });
    expect(headroomAt(NOW, {})).toEqual({});
  });

  test('leaves nothing behind in a group that is brought to a later time', () => {
    const open = withSchedules(web([atNoon({ minNodes: 6, headroom: { percent: 5 } })]), NOW);
    expect(withSchedules(open, CLOSE).spec).toMatchObject({ minNodes: 1, headroom: undefined });
  });
});

describe('schedules that overlap', () => {
  test.each([
    [{ minNodes: 3 }, { minNodes: 6 }, [6, 8]],
    [{ maxNodes: 3 }, { maxNodes: 20 }, [1, 3]],
    [{ minNodes: 6 }, { maxNodes: 20 }, [6, 20]],
    [{ minNodes: 6 }, { maxNodes: 2 }, [2, 2]],
  ])('make the same of %j and %j in either order', (one, other, bounds) => {
    expect(boundsAt(NOW, [atNoon(one), atNoon(other)])).toEqual(bounds);
    expect(boundsAt(NOW, [atNoon(other), atNoon(one)])).toEqual(bounds);
  });

  test('keep the most headroom of each kind, and do not add it up', () => {
    const pods = (count, cpu) => ({ count, requests: { cpu } });
    const schedules = [
      atNoon({ headroom: { percent: 20, pods: [pods(2, '1'), pods(1, '1')] } }),
      atNoon({ headroom: { pods: [pods(2, '1000m'), pods(1, '4')] } }),
    ];
    expect(withSchedules(web(schedules), NOW).spec.headroom).toEqual({
      percent: 20,
      pods: [pods(3, '1'), pods(1, '4')],
    });
  });

  test("leave no gap between one's end and another's start", () => {
    const schedules = [atNoon({ minNodes: 6 }), atNoon({ schedule: '0 15 * * *', minNodes: 6 })];
    expect([CLOSE - 1, CLOSE].map((time) => boundsAt(time, schedules)[0])).toEqual([6, 6]);
  });
});

describe('in Berlin', () => {
  /** Follows the timers for two days, and lists when the window opens and closes. */
  function changes(schedule, from) {
    const berlin = web([{ schedule, duration: '1h', timeZone: 'Europe/Berlin', minNodes: 6 }]);
    const seen = [];
    for (let time = Date.parse(from); time < Date.parse(from) + 48 * HOUR;) {
      const { windows, changesAt } = withSchedules(berlin, time).scheduled;
      if (windows[0].open !== (seen.length % 2 === 1)) seen.push(toTimestamp(time).slice(8, 16));
      time = changesAt;
    }
    return seen.join(' ');
  }

  test.each([
    ['seven stays seven in spring', '0 7 * * *', '03-28', '28T06:00 28T07:00 29T05:00 29T06:00'],
    ['seven stays seven in autumn', '0 7 * * *', '10-24', '24T05:00 24T06:00 25T06:00 25T07:00'],
    ['a skipped time opens', '30 2 * * *', '03-28', '28T01:30 28T02:30 29T01:00 29T02:00'],
    ['a repeated time opens once', '30 2 * * *', '10-24', '24T00:30 24T01:30 25T00:30 25T01:30'],
  ])('%s', (_, schedule, day, expected) => {
    expect(changes(schedule, `2026-${day}T00:00:00Z`)).toBe(expected);
  });
});

describe('timers', () => {
  const worldAt = (now, schedules, objects = [], machines = []) => ({
    cluster: toCluster(objects),
    fleet: fleet({ groups: [withSchedules(web(schedules, { minNodes: 0 }), now)], machines }),
    now,
  });

  test('wake both decisions at the early start, and not before', () => {
    const world = worldAt(NOW - 10 * HOUR, [atNoon({ minNodes: 6 })]);
    const input = { ...world, memory: NO_MEMORY, planId: 'p' };
    expect(decideScaleUp(input)).toMatchObject({ effects: [], recheckAt: NOW - LEAD });
    expect(decideScaleDown(input).recheckAt).toBe(NOW - LEAD);
  });

  test('are not set for each start of a window that stays open', () => {
    const hourly = atNoon({ schedule: '0 9-17 * * *', duration: '1h', minNodes: 6 });
    expect(withSchedules(web([hourly]), NOW).scheduled.changesAt).toBe(NOW + 6 * HOUR - LEAD);
  });

  test('explain names the schedule that keeps a node, and the one that keeps a pod waiting', () => {
    const objects = [rawNode('a'), rawPod('big', { cpu: '6' })];
    const world = worldAt(NOW, [atNoon({ minNodes: 1, maxNodes: 1 })], objects, [machine('a')]);
    const note = 'Open until 2026-01-15 15:00 UTC, with minNodes 1 and maxNodes 1.';
    const aboutNode = explainNode('a', world, { ignoreWaits: true });
    expect(aboutNode).toContain('its scheduled minNodes of 1');
    expect(aboutNode).toContain(note);
    expect(explainPod('default/big', world)).toContain(note);
  });
});

describe('the boot time', () => {
  const booted = (seconds, readyAt, plan = 'p') =>
    machine('a', { grant: { plan }, createdAt: readyAt - seconds * SECOND, readyAt });
  const stored = (seconds, readyAt) => ({ seconds, readyAt: toTimestamp(readyAt) });
  const at = (now, slowestBoot) =>
    withSchedules({ ...web([atNoon({ minNodes: 6 })]), status: { slowestBoot } }, now);

  test('decides the early start, with a margin', () => {
    expect(at(NOW - HOUR, stored(80, NOW)).scheduled.changesAt).toBe(NOW - 130 * SECOND);
  });

  test('is the slowest of the machines that were bought', () => {
    const machines = [booted(60, NOW), booted(90, NOW), booted(9000, NOW, 'adopted')];
    expect(newSlowestBoot(at(NOW), machines)).toEqual(stored(90, NOW));
  });

  test('outlives its machine, and gives way to a quicker boot only after more than a week', () => {
    const after = (days) => at(NOW, stored(200, NOW - days * 24 * HOUR));
    expect(newSlowestBoot(after(30), [])).toBeUndefined();
    expect(newSlowestBoot(after(7), [booted(60, NOW)])).toBeUndefined();
    expect(newSlowestBoot(after(9), [booted(60, NOW)])).toEqual(stored(60, NOW));
  });

  test('is not stored during an early start', () => {
    expect(newSlowestBoot(at(NOW - MINUTE), [booted(60, NOW - MINUTE)])).toBeUndefined();
  });

  test("is stored before the group's first schedule, which then starts in time", () => {
    expect(newSlowestBoot(group(), [booted(480, NOW)])).toEqual(stored(480, NOW));
  });
});

describe('an invalid schedule', () => {
  const mistakeIn = (fields) =>
    nodeGroupSpec.safeParse(web([atNoon({ minNodes: 2, ...fields })]).spec).error?.issues[0];

  test.each([
    [{ schedule: 'at noon' }, 'five fields'],
    [{ schedule: '0 7 * nov-feb *' }, 'wrap around'],
    [{ schedule: '0 7 31 4,6 *' }, 'a day that its month has'],
    [{ schedule: '0 7 * * 5-mon' }, 'cannot be read'],
    [{ duration: '3 hours' }, 'must be a duration'],
    [{ duration: '9000h' }, 'from 1s to 8784h'],
    [{ timeZone: 'Berlin' }, 'must be a time zone'],
    [{ maxNodes: 1 }, 'must not be above'],
    [{ minNodes: 9 }, 'must set maxNodes too'],
    [{ minNodes: undefined, maxNodes: 0 }, 'must set minNodes too'],
    [{ minNodes: undefined }, 'must set minNodes, maxNodes or headroom'],
  ])('is refused: %j', (fields, words) => {
    expect(mistakeIn(fields).message).toContain(words);
  });

  test.each(['0 7 * * sat-sun', '0 7 * * SUN-thu', '0 7 29 2 *', '0 7 31 1,2 *', '@weekly'])(
    'is not %s',
    (schedule) => expect(mistakeIn({ schedule })).toBeUndefined(),
  );

  test('that was stored is named on the group, and stops neither it nor its other schedules', () => {
    const schedules = [atNoon({ schedule: '0 7 * * 5-mon', minNodes: 9 }), atNoon({ minNodes: 6 })];
    const catalogue = { offerings: [offering('small')] };
    const input = { catalogue, defaultSizes: {}, stopped: false };
    const resolved = withSchedules(resolveGroup(nodeGroup({ schedules }), input), NOW);
    expect([resolved.halted, resolved.spec.minNodes]).toEqual([undefined, 6]);
    expect(groupConditions(resolved, []).at(-1)).toMatchObject({
      type: 'SchedulesValid',
      holds: false,
      message: expect.stringContaining('spec.schedules[0].schedule'),
    });
  });

  test('is not made by resize', () => {
    const resize = { name: 'resize', payload: { maxNodes: 5 } };
    expect(() => resultOfCommand(resize, web([atNoon({ minNodes: 6 })]), NOW)).toThrow(
      'change spec.schedules first',
    );
  });
});

test("status shows the bounds that hold now, and each schedule in its zone's time", () => {
  const schedules = [
    atNoon({ schedule: '0 13 * * *', timeZone: 'Europe/Berlin', minNodes: 6 }),
    atNoon({ schedule: '@daily', duration: '48h', maxNodes: 4 }),
  ];
  const groups = [nodeGroup({ schedules })];
  const overview = overviewOf({ groups, records: [], pods: [], refusals: new Map(), now: NOW });
  expect(overview.groups[0].schedules.map(({ changesAt }) => changesAt)).toEqual([
    toTimestamp(CLOSE),
    undefined,
  ]);
  const text = toTables(overview, NOW);
  expect(text).toMatch(/0\/4 +4\.\.4/);
  expect(text).toContain(
    "Open until 2026-01-15 16:00 Europe/Berlin, with minNodes 6. Another schedule's maxNodes holds the group to 4",
  );
});

test("the group's workflow says that machines are started early", () => {
  expect(summarizeGroup(withSchedules(web([atNoon({ minNodes: 6 })]), NOW - MINUTE))).toEqual([
    expect.stringContaining('between 6 and 8'),
    'Schedule "0 12 * * mon-fri": Opens at 2026-01-15 12:00 UTC for 3h, with minNodes 6. Machines are started early, to be Ready by then.',
  ]);
});

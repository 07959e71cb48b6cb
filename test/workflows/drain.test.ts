// The one drain, as each of its two callers runs it.
import { ApplicationFailure } from '@temporalio/common';
import { until } from '../../sandbox/until.js';
import { useWorkflows } from '../support/workflows.js';

const workflows = useWorkflows();
const ref = { namespace: 'default', name: 'web', uid: 'u' };
const blocker = { code: 'PodDisruptionBudget', reason: 'waiting for a budget' };
const waiting = (fields) => ({
  kind: 'waiting',
  blocker,
  memory: {},
  progressed: false,
  ...fields,
});

const callers = {
  vpsieNode({ cordon, round, end, isOver }) {
    const view = async () => {
      const phase = isOver() ? 'Ready' : 'Terminating';
      return { phase, group: 'default/web', offering: '1', since: 0, billed: true };
    };
    return {
      inspectMachine: view,
      reconcileNode: view,
      cordonNode: cordon,
      drainRound: (_, request) => round(request),
      undoDrain: (_, { reason }) => (end(reason), view()),
      finishDrain: () => (end('finished'), view()),
    };
  },
  gkeNodePool: ({ cordon, round, end, isOver }) => ({
    async reviewNodePool() {
      return { next: isOver() ? { act: 'rest' } : { act: 'drain', step: 's' }, summary: [] };
    },
    cordonNodePool: cordon,
    drainNodePoolRound: (_, __, request) => round(request),
    undoNodePoolDrain: async (_, __, outcome) => void end(outcome.blocker.reason),
    checkZoneOperations: async () => (end('finished'), 'ended'),
  }),
};

describe.each(Object.keys(callers))('%s', (type) => {
  /** `answer` gets each round's request and number. */
  async function start(answer, ...args) {
    const seen = { cordons: 0, rounds: [], end: undefined };
    const activities = callers[type]({
      cordon: async () => (seen.cordons++, { settle: 1, memory: { count: 0 } }),
      round: async (request) => answer(request, seen.rounds.push({ ...request, at: Date.now() })),
      end: (how) => (seen.end = { how, at: Date.now() }),
      isOver: () => seen.end !== undefined,
    });
    const handle = await workflows.start(type, activities, ref, ...args);
    return { seen, handle, ended: () => until('the end of the drain', () => seen.end) };
  }
  const finished = { kind: 'finished', result: {} };

  test('undoes the drain at its deadline, after a last round', async () => {
    const { seen, ended } = await start(({ stalledFor }) =>
      waiting({ timeLeft: 1000 - stalledFor }),
    );
    expect((await ended()).how).toBe('it ran out of time waiting for a budget');
    expect(seen.rounds.at(-1).stalledFor).toBeGreaterThanOrEqual(1000);
  });

  test('goes on past its deadline while it makes progress, and keeps its memory', async () => {
    const { seen, ended } = await start(({ memory: { count } }) =>
      count < 2
        ? waiting({ progressed: true, timeLeft: 0, memory: { count: count + 1 } })
        : finished,
    );
    expect((await ended()).how).toBe('finished');
    expect(seen.rounds.map(({ stalledFor }) => stalledFor).at(-1)).toBeLessThan(
      seen.rounds.at(-1).elapsed,
    );
  });

  test('waits out a Retry-After, even when signalled', async () => {
    const { seen, handle, ended } = await start((_, number) =>
      number === 1 ? waiting({ retryAfter: 2000 }) : finished,
    );
    await until('a round', () => seen.rounds.length > 0);
    await handle.signal('changed');
    await ended();
    expect(seen.rounds[1].at - seen.rounds[0].at).toBeGreaterThanOrEqual(2000);
  });

  test('does not outlast its deadline for a Retry-After', async () => {
    const { seen, ended } = await start(() => waiting({ retryAfter: 3_600_000, timeLeft: 100 }));
    expect((await ended()).how).toContain('ran out of time');
    expect(seen.rounds).toHaveLength(1);
  });

  test('undoes the drain when a round fails for good', async () => {
    const { ended } = await start(() =>
      Promise.reject(ApplicationFailure.nonRetryable('Forbidden')),
    );
    expect((await ended()).how).toContain('evicting kept failing');
  });

  test('keeps the clock and the memory of a drain that an earlier run began', async () => {
    const then = Date.now() - 60_000;
    const state = { memory: { count: 7 }, startedAt: then, progressedAt: then, waitingSince: then };
    const resumed = type === 'vpsieNode' ? state : { step: 's', state };
    const { seen, ended } = await start(() => finished, resumed);
    await ended();
    expect(seen).toMatchObject({ cordons: 0, rounds: [{ memory: { count: 7 } }] });
    expect(seen.rounds[0].stalledFor).toBeGreaterThan(50_000);
  });
});

test('gkeNodePool polls an operation by retries, which add nothing to its history', async () => {
  let looks = 0;
  const activities = {
    reviewNodePool: async () => ({ next: { act: looks < 3 ? 'await' : 'release' }, summary: [] }),
    async checkNodePool() {
      if (++looks < 3) throw ApplicationFailure.create({ type: 'NotYet', category: 'BENIGN' });
    },
    releaseNodePool: async () => undefined,
  };
  const handle = await workflows.start('gkeNodePool', activities, ref);
  await handle.result();
  const scheduled = (await handle.fetchHistory()).events.flatMap(
    (event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? [],
  );
  expect(scheduled).toEqual([
    'reviewNodePool',
    'checkNodePool',
    'reviewNodePool',
    'releaseNodePool',
  ]);
});

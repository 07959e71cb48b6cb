// What an upgrade reads from the histories that a release recorded. test/e2e/upgrade plays it all.
import { historyFromJSON } from '@temporalio/common/lib/proto-utils';
import { handoverOf } from '../../activities/handover.js';
import { PHASES } from '../../core/api/phases.js';
import { WorkflowTypes } from '../../workflows/ids.js';
import * as workflows from '../../workflows/index.js';
import { recorded, RELEASES, runsOf } from '../support/releases.js';

/** These came after the last release. Empty the list when the next one is recorded. */
const UNRELEASED = ['provisioningRequest'];

test('every workflow type has a recorded run, and a feature', () => {
  const types = Object.keys(workflows).sort();
  const released = RELEASES.flatMap(runsOf).map(({ type }) => type);
  expect([...released, ...UNRELEASED]).toEqual(expect.arrayContaining(types));
  expect(Object.values(WorkflowTypes).flat().sort()).toEqual(types);
});

describe.each(RELEASES)('release %s', (release) => {
  const runOf = (id) => runsOf(release).find(({ workflowId }) => workflowId === id);
  const historyOf = (id) => historyFromJSON(runOf(id).history);

  test('was recorded with a machine in every phase', () => {
    const phases = JSON.parse(recorded(`${release}/resources.json`))
      .items.filter(({ kind }) => kind === 'VPSieNode')
      .map(({ status }) => status?.phase ?? 'Pending');
    expect(new Set(phases)).toEqual(new Set(PHASES));
  });

  test("a group's waiting signals are handed over, numbered after those that it applied", () => {
    expect(handoverOf(historyOf('nodegroup/default/paused'))).toEqual({
      chain: runOf('nodegroup/default/paused').runId,
      commandCount: 2,
      unapplied: [
        { name: 'resize', payload: { maxNodes: 9 } },
        { name: 'resize', payload: { maxNodes: 7 } },
      ],
    });
  });

  test('a signal that was applied or refused is not', () => {
    expect(handoverOf(historyOf('nodegroup/default/pinned'))).toMatchObject({
      commandCount: 5,
      unapplied: [],
    });
    expect(handoverOf(historyOf('watermark/default/web')).unapplied).toEqual([{ name: 'resume' }]);
  });

  test('what a run had itself taken over comes first', () => {
    const earlier = { chain: 'first', commandCount: 7, unapplied: [{ name: 'roll' }] };
    expect(handoverOf(historyOf('nodegroup/default/failed'), earlier)).toEqual({
      ...earlier,
      unapplied: [{ name: 'roll' }, { name: 'pause' }],
    });
  });
});

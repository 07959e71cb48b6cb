import { asSignalled, findReverts, withCommanded } from '../../../core/groups/reverts.js';
import { MINUTE } from '../../../core/time.js';
import { NOW } from '../../support/builders.js';
import { nodeGroup } from '../../support/records.js';

const group = nodeGroup({ minNodes: 1, maxNodes: 5, replicas: 2 });
const reverted = (current, patch, now = NOW) =>
  findReverts(current, asSignalled(patch, NOW), now).reverted;

test('only a field that no longer says what the signal set counts as reverted', () => {
  expect(reverted(group, { paused: false, replicas: 2 })).toEqual([]);
  expect(reverted(group, { paused: true, replicas: null })).toEqual([
    'spec.paused',
    'spec.replicas',
  ]);
});

test.each([
  [{ paused: true }, { paused: false }],
  [{ paused: false }, { paused: true }],
  [{ replicas: 3 }, { replicas: 4 }],
  [{ replicas: 3 }, { replicas: null }],
  [{ minNodes: 2, maxNodes: 8 }, { maxNodes: 9 }],
])('after the signal %j, our own command %j reverts nothing', (signal, command) => {
  const current = withCommanded(withCommanded(group, signal), command);
  expect(current.spec).not.toMatchObject(signal);
  expect(reverted(current, signal)).toEqual([]);
});

test('an edit is reported though it restores what an earlier command had set', () => {
  const paused = withCommanded(withCommanded(group, { paused: false }), { paused: true });
  const edited = { ...paused, spec: { ...paused.spec, paused: false } };
  expect(reverted(edited, { paused: true })).toEqual(['spec.paused']);
});

test('each field is watched for ten minutes from its own signal, and reported once', () => {
  const signalled = {
    ...asSignalled({ paused: true }, NOW - 11 * MINUTE),
    ...asSignalled({ maxNodes: 9 }, NOW - 9 * MINUTE),
    ...asSignalled({ replicas: 2 }, NOW),
  };
  expect(findReverts(group, signalled, NOW)).toEqual({
    reverted: ['spec.maxNodes'],
    watched: asSignalled({ replicas: 2 }, NOW),
  });
});

test.each(['{', 'null'])('the note %j counts as none', (note) => {
  const annotations = { 'autoscaler.vpsie.com/commanded': note };
  const current = { ...group, metadata: { ...group.metadata, annotations } };
  expect(reverted(current, { paused: true })).toEqual(['spec.paused']);
});

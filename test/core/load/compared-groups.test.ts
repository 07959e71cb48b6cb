import { notesOnMissingGroups, withSettingsOf } from '../../../core/load/compared-groups.js';
import { Manifests } from '../../../core/manifests/manifests.js';
import { toScenario } from '../../../core/manifests/scenario.js';
import { manifest, node, nodeGroup, workload } from '../../support/manifests.js';

const documentsOf = (...values) => values.map((value) => ({ value, placeOf: () => 'a.yaml' }));
const config = (owner) =>
  manifest('autoscaler.vpsie.com/v1alpha1', 'AutoscalerConfig', 'default', {
    metadata: { labels: { owner } },
    spec: {},
  });
const GIVEN = documentsOf(
  { kind: 'List', items: [nodeGroup('any'), config('given'), workload('Deployment', 'web')] },
  { kind: 'NodeGroupList', items: [{ ...nodeGroup('listed'), kind: undefined }] },
  node('n1'),
);
const compare = (...values) =>
  withSettingsOf({ name: 'b.yaml', documents: documentsOf(...values) }, GIVEN);

test.each([
  [[nodeGroup('spot')], ['spot'], 'given'],
  [[nodeGroup('spot'), config('compared')], ['spot'], 'compared'],
  [[config('compared')], ['any', 'listed'], 'compared'],
])('a file stands in for the kinds of setting that it has (%#)', (file, groups, owner) => {
  const manifests = new Manifests(compare(...file).documents);
  expect(manifests.all('NodeGroup').map(({ metadata }) => metadata.name)).toEqual(groups);
  expect(manifests.get('AutoscalerConfig', 'default').metadata.labels).toEqual({ owner });
  expect(manifests.all('Deployment')).toHaveLength(1);
});

test('its other objects are left out, and it must have a setting', () => {
  const { documents, notes } = compare(nodeGroup(), workload('Deployment', 'other'));
  expect(new Manifests(documents).all('Deployment')).toHaveLength(1);
  expect(notes).toHaveLength(1);
  expect(() => compare(workload('Deployment', 'other'))).toThrow('b.yaml: there is no NodeGroup');
});

test('nodes that lose their group get a note', () => {
  const notesWith = (name) =>
    notesOnMissingGroups(toScenario({ ...compare(nodeGroup(name)), offerings: [] }));
  expect(notesWith('any')).toEqual([]);
  expect(notesWith('spot')).toEqual([expect.stringContaining('There is no NodeGroup any,')]);
});

import { MINUTE } from '../../../core/time.js';
import { group, machine, NOW, rawNode, rawPod } from '../../support/builders.js';
import { HOST, mounting, rawClaim, ZONE } from '../../support/constraints.js';
import { inZones, plan, sizes, zonesOf } from './support.js';

describe('a start-up taint on a node that has served', () => {
  const taints = [{ key: 'node.cilium.io/agent-not-ready', effect: 'NoSchedule' }];
  const planWhenReadyAt = (readyAt) =>
    plan([rawNode('n1', { taints }), rawPod('web')], { machines: [machine('n1', { readyAt })] });

  test('keeps pods off like any other', () => {
    expect(sizes(planWhenReadyAt(NOW - 10 * MINUTE))).toEqual(['small']);
  });

  test('is waited out for a minute after the node became Ready', () => {
    expect(planWhenReadyAt(NOW)).toMatchObject({ launch: [], recheckAt: NOW + MINUTE });
  });
});

describe('storage capacity', () => {
  const storage = (storageCapacity) => [
    { kind: 'CSIDriver', metadata: { name: 'disk' }, spec: { storageCapacity } },
    {
      kind: 'StorageClass',
      metadata: { name: 'disk' },
      provisioner: 'disk',
      volumeBindingMode: 'WaitForFirstConsumer',
    },
    rawClaim('data', { storageClassName: 'disk', resources: { requests: { storage: '50Gi' } } }),
    rawPod('db', mounting('data')),
  ];
  const capacity = (matchLabels, fields) => ({
    kind: 'CSIStorageCapacity',
    metadata: { name: 'capacity' },
    storageClassName: 'disk',
    nodeTopology: { matchLabels },
    ...fields,
  });
  const besideNode = (fields, tracked = true) =>
    sizes(
      plan([
        ...storage(tracked),
        rawNode('n1'),
        ...(fields ? [capacity({ [HOST]: 'n1' }, fields)] : []),
      ]),
    );

  test('a node counts as room only if its storage can make the volume', () => {
    expect(besideNode({ capacity: '80Gi' })).toEqual([]);
    expect(besideNode({ capacity: '5Gi' })).toEqual(['small']);
    expect(besideNode({ capacity: '80Gi', maximumVolumeSize: '10Gi' })).toEqual(['small']);
    expect(besideNode(undefined)).toEqual(['small']);
    expect(besideNode({ capacity: '5Gi' }, false)).toEqual([]);
  });

  test('new volumes share it', () => {
    const second = [rawClaim('more', storage(true)[2].spec), rawPod('other', mounting('more'))];
    const sizesWith = (size) =>
      sizes(
        plan([
          ...storage(true),
          ...second,
          rawNode('n1'),
          capacity({ [HOST]: 'n1' }, { capacity: size }),
        ]),
      );
    expect([sizesWith('80Gi'), sizesWith('100Gi')]).toEqual([['small'], []]);
  });

  test('nothing is bought in a zone whose storage is full', () => {
    const objects = [...storage(true), capacity({ [ZONE]: 'a' }, { capacity: '1Gi' })];
    const among = (...zones) => plan(objects, { groups: [group('web', {}, inZones(...zones))] });
    expect(zonesOf(among('a', 'b'))).toEqual(['b']);
    expect(among('a').unschedulable).toMatchObject([{ code: 'StorageCapacity' }]);
  });
});

import { mayBeFrom } from '../../core/fleet/node-template.js';
import { moduleFor, PROVIDERS } from '../../providers/registry.js';

const gke = { project: 'p', location: 'l', cluster: 'c' };

test.each(['name', 'specField', 'inventoryWorkflowType'])('no two providers share a %s', (key) => {
  expect(new Set(PROVIDERS.map((module) => module[key])).size).toBe(PROVIDERS.length);
});

test.each([
  [{ resourceIdentifier: 'id', datacenterID: 'dc' }, 'vpsieCluster', 'vpsie/id'],
  [{}, 'vpsieCluster', undefined],
  [{ gke }, 'gkeCluster', 'gke/p/l/c'],
])('%j has a %s workflow with the id %s', (location, type, id) => {
  const spec = { ...location, instanceType: 'small' };
  const module = moduleFor(spec);
  expect([module.inventoryWorkflowType, module.locationKey(spec)]).toEqual([type, id]);
  expect(module.locationOf(spec)).toEqual(location);
});

test.each([
  [{ gke }, undefined, true],
  [{ gke }, 'gce://p/z/vm', true],
  [{ gke }, 'vpsie://id', false],
  [{}, 'vpsie://id', true],
  [{}, 'gce://p/z/vm', false],
])('a group with %j may have a Node with the provider id %s: %s', (spec, providerId, expected) => {
  expect(mayBeFrom({ spec }, { providerId })).toBe(expected);
});

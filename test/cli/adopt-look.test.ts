import { jest } from '@jest/globals';
import { Clouds } from '../../workers/nodes/clouds.js';
import { pool, scene } from '../support/adoption.js';

const { group } = scene([pool('old')]);
jest.unstable_mockModule('../../activities/nodes/world.js', () => ({
  resolve: async () => group,
  previewWorld: jest.fn(),
  recordsAsAdopted: jest.fn(),
}));
const { lookAtGroup } = await import('../../cli/adopt/look.js');

test("the worker's record of a catalogue is not enough: without credentials, pools would seem not to exist", async () => {
  const { providerFor } = new Clouds({ options: { providers: {} } });
  await expect(lookAtGroup({ providerFor }, group.resource)).rejects.toThrow('GKE is turned off');
});

import { lookAtGroup } from '../../cli/adopt/look.js';
import { pool, scene } from '../support/adoption.js';

test("the worker's record of a catalogue is not enough: without credentials, pools would seem not to exist", async () => {
  const { resource, source } = scene([pool('old')]).group;
  const looking = lookAtGroup({ recordedCatalogue: () => source }, resource);
  await expect(looking).rejects.toThrow('needs credentials of its own for GKE');
});

import { KubeError } from '../../../adapters/kubernetes/errors.js';
import { setStopSwitch } from '../../../adapters/kubernetes/stop-switch.js';

/** A client whose calls get these HTTP statuses, in order. */
function answering(statuses: number[]) {
  const calls: string[] = [];
  const call = (verb: string) => async () => {
    const status = statuses[calls.push(verb) - 1];
    if (status >= 400) throw new KubeError(status, 'Refused', 'refused');
    return {};
  };
  return { calls, patch: call('patch'), create: call('create') };
}

test.each([
  ['patches a ConfigMap that exists', true, [200], ['patch']],
  ['creates one to pause', true, [404, 201], ['patch', 'create']],
  ['creates none to resume', false, [404], ['patch']],
  ['patches one that was made meanwhile', true, [404, 409, 200], ['patch', 'create', 'patch']],
])('setting the stop switch %s', async (_, paused, statuses, calls) => {
  const kube = answering(statuses);
  await setStopSwitch(kube, 'kube-system', paused);
  expect(kube.calls).toEqual(calls);
});

test.each([[[403]], [[404, 404]], [[404, 409, 404]]])('it fails on %j', async (statuses) => {
  await expect(setStopSwitch(answering(statuses), 'kube-system', true)).rejects.toThrow('refused');
});

import { WriteChecker } from '../../bench/faults/write-checker.js';

const READY = { conditions: [{ type: 'Ready', status: 'True' }] };
const NODE = '/api/v1/nodes/n';
const POD = '/api/v1/namespaces/default/pods/p';
const marked = (spec) => ({ metadata: { name: 'n' }, spec });
const noExecute = (key) => marked({ taints: [{ key, effect: 'NoExecute' }] });

/** One call about the machine `n`, which runs the pod `p`. */
async function violationsOf(ours, name, path, reply = {}, status = 200) {
  const machine = { nodeName: 'n', ours };
  let pods = [{ metadata: { name: 'p' }, spec: { nodeName: 'n' }, status: READY }];
  const found = [];
  const [api, cloud] = [{ list: async () => pods }, { machines: () => [machine] }];
  const call = { url: new URL(path, 'http://server'), body: '' };
  await new WriteChecker(api, cloud, (one) => found.push(one)).watch(name, call, async () => {
    // A cloud may take the pods away with the machine, before anyone can look.
    if (name === 'cloud delete') [machine.deletedBy, pods] = ['us', []];
    return { status, body: JSON.stringify(reply) };
  });
  return found.join('; ');
}

test.each([
  ['deleted', 'cloud delete', '/'],
  ['drained', 'POST pods/eviction', `${POD}/eviction`],
  ['cordoned', 'PUT nodes', NODE, marked({ unschedulable: true })],
  ['tainted NoExecute', 'PUT nodes', NODE, noExecute('dedicated')],
  ['taken out of the cluster', 'DELETE nodes', NODE],
])('only our own machine may be %s', async (deed, ...call) => {
  expect(await violationsOf(false, ...call)).toContain(`n is someone else's, and was ${deed}`);
  expect(await violationsOf(true, ...call)).not.toContain("someone else's");
});

test.each([
  ['cloud delete', '/', {}],
  ['DELETE pods', POD, {}],
  ['DELETE nodes', NODE, {}],
  ['PUT nodes', NODE, noExecute('node.kubernetes.io/out-of-service')],
])('%s takes a running pod past its budget', async (...call) => {
  expect(await violationsOf(true, ...call)).toContain('past its budget');
});

test.each([
  ['a dry run', 'POST pods/eviction', `${POD}/eviction?dryRun=All`, {}, 201],
  ['a refused eviction', 'POST pods/eviction', `${POD}/eviction`, {}, 429],
  ["Kubernetes' own taint", 'PUT nodes', NODE, noExecute('node.kubernetes.io/unreachable'), 200],
])('%s harms nobody', async (_, ...call) => {
  expect(await violationsOf(false, ...call)).toBe('');
});

import { Resource } from '../../adapters/kubernetes/paths.js';
import { checkCrds } from '../../workers/preflight.js';

test('the advice for missing CRDs leaves the installed ones alone', async () => {
  const { nodeGroups, vpsieNodes, autoscalerConfigs } = Resource;
  const kube = { serves: (type) => Promise.resolve(type === vpsieNodes) };
  await expect(checkCrds(kube, [nodeGroups, vpsieNodes, autoscalerConfigs])).rejects.toThrow(
    '`kubectl apply -f deploy/crds/nodegroups.yaml -f deploy/crds/autoscalerconfigs.yaml`',
  );
});

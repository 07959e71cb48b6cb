// The chart against the worker's own account of what it needs, for each feature alone.
import { groupOf } from '../../adapters/kubernetes/paths.js';
import { FEATURES } from '../../workers/features.js';
import { needsOf } from '../../workers/preflight.js';
import { ALONE, EVERY_FEATURE, optionsOf, render } from '../support/helm.js';

/** Granted, and not checked at start-up: only some clusters' admission asks for it. */
const OWNER_REFERENCES = /^update \S+\/finalizers /;

/** Granted, and not checked at start-up: the worker reads it only where VPSie's Secret is missing. */
const EITHER_SECRET = / secrets \(\) vpsie-autoscaler-credentials in /;

const describeRight = ({ verb, group, resource, name = '*', namespace = '*' }) =>
  `${verb} ${resource} (${group}) ${name} in ${namespace}`;

function granted({ all, pod, deployment }) {
  const isOurs = ({ name, namespace }) =>
    name === pod.serviceAccountName && namespace === deployment.metadata.namespace;
  const bindings = [...all('ClusterRoleBinding'), ...all('RoleBinding')];
  return bindings
    .filter(({ subjects }) => subjects.some(isOurs))
    .flatMap(({ roleRef, metadata: { namespace } }) => {
      const { rules } = all(roleRef.kind).find(
        ({ metadata }) => metadata.name === roleRef.name && metadata.namespace === namespace,
      );
      return rules.flatMap(({ apiGroups, resources, verbs, resourceNames = [undefined] }) =>
        combinations({
          verb: verbs,
          group: apiGroups,
          resource: resources,
          name: resourceNames,
          namespace: [namespace],
        }),
      );
    });
}

function combinations(choices) {
  return Object.entries(choices).reduce(
    (all, [key, values]) => all.flatMap((one) => values.map((value) => ({ ...one, [key]: value }))),
    [{}],
  );
}

function needed(container) {
  const options = optionsOf(container);
  const modules = FEATURES.filter((feature) => feature.isOn(options));
  const { crds, access } = needsOf(modules, options);
  const inUse = modules.flatMap((feature) => feature.needs(options).accessInUse ?? []);
  return {
    crds: crds.map((type) => `${type.plural}.${groupOf(type)}`),
    rights: [...access, ...inUse].map(({ type, subresource, ...access }) => ({
      ...access,
      group: groupOf(type),
      resource: subresource ? `${type.plural}/${subresource}` : type.plural,
    })),
  };
}

const covers = (wide) => (narrow) =>
  ['verb', 'group', 'resource', 'name', 'namespace'].every((key) =>
    [undefined, narrow[key]].includes(wide[key]),
  );
const beyond = (rights, limit) =>
  rights.filter((right) => !limit.some((wide) => covers(wide)(right))).map(describeRight);

const RENAMED = {
  vpsie: { secretName: 'cloud', secretNamespace: 'secrets' },
  leaderElection: { name: 'lock', namespace: 'locks' },
  serviceAccount: { name: 'mine' },
};
const OWN_CERTIFICATE = {
  externalMetrics: {
    ...ALONE.Prometheus.externalMetrics,
    tlsSecret: 'tls',
    apiServiceAnnotations: { a: 'b' },
  },
};
const CASES = {
  ...ALONE,
  'a certificate from elsewhere': OWN_CERTIFICATE,
  'every feature': EVERY_FEATURE,
  'other names': RENAMED,
  'no ProvisioningRequests': { provisioningRequests: { enabled: false } },
  'no patches of pods': { nodeScaling: { patchPods: false } },
};

test.each(Object.entries(CASES))('%s: what it needs, and no more', async (_, values) => {
  const chart = await render(values, 'autoscaler');
  const { crds, rights } = needed(chart.container);
  expect(beyond(rights, granted(chart))).toEqual([]);
  const spare = beyond(granted(chart), rights);
  expect(spare.filter((one) => !OWNER_REFERENCES.test(one) && !EITHER_SECRET.test(one))).toEqual(
    [],
  );
  const installed = chart.all('CustomResourceDefinition').map(({ metadata }) => metadata.name);
  expect(new Set(installed)).toEqual(new Set(crds));
});

test.each(Object.entries(ALONE))('%s: a dry run can read, and cannot write', async (_, values) => {
  const chart = await render({ ...values, dryRun: true });
  expect(beyond(needed(chart.container).rights, granted(chart))).toEqual([]);
  expect(granted(chart).filter(({ verb }) => !['get', 'list', 'watch'].includes(verb))).toEqual([]);
});

test('the right to restart Deployments is given on request', async () => {
  const chart = await render({ nodeScaling: { restartDeployments: true } });
  expect(beyond(granted(chart), granted(await render()))).toEqual([
    'get deployments (apps) * in *',
    'patch deployments (apps) * in *',
    'get replicasets (apps) * in *',
  ]);
});

test.each([
  [{}, true],
  // Helm drops a null, so this is what `--reuse-values` gives after a release without the value.
  [{ nodeScaling: { patchPods: null }, ...RENAMED }, true],
  [{ nodeScaling: { patchPods: false } }, false],
])('with %j, the flag, right and policy for patching pods are on: %s', async (values, isOn) => {
  const chart = await render(values, 'scaling');
  expect(optionsOf(chart.container).patchPods).toBe(isOn);
  expect(granted(chart).map(describeRight).includes('patch pods () * in *')).toBe(isOn);
  const policies = chart.objects.filter(({ metadata }) => metadata.name.startsWith('pod-patches.'));
  expect(policies.map(({ metadata }) => metadata.annotations)).toEqual(
    isOn ? [undefined, undefined] : [],
  );
  const user = `'system:serviceaccount:scaling:${chart.pod.serviceAccountName}'`;
  expect(JSON.stringify(policies).includes(user)).toBe(isOn);
});

const ON_GKE = { gke: { workloadIdentity: true } };

test.each([
  [{}, true],
  [{ provisioningRequests: null }, true],
  [{ provisioningRequests: { enabled: false } }, false],
  [ON_GKE, false],
  [{ ...ON_GKE, provisioningRequests: { enabled: true } }, true],
])('with %j, ProvisioningRequests are served and may be read: %s', async (values, isOn) => {
  const chart = await render(values);
  expect(optionsOf(chart.container).provisioningRequests !== undefined).toBe(isOn);
  expect(granted(chart).some(({ resource }) => resource === 'provisioningrequests')).toBe(isOn);
});

test('rbac.create=false grants nothing', async () => {
  const { objects } = await render({ ...EVERY_FEATURE, rbac: { create: false } });
  expect(objects.filter(({ kind }) => kind.includes('Role'))).toEqual([]);
});

// What is generated for the chart, and what is generated from it.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseAllDocuments, visit } from 'yaml';
import { findPrograms } from '../../dist/programs/find.js';
import { valuesSchema } from './values-schema.js';

const ALERTS = 'deploy/monitoring/alerts.yaml';
const stateMonitor = { enabled: true, createNamespaces: false };
/** deploy/rbac is for a worker with any flags, such as the sandbox's. */
const EVERY_FEATURE = {
  nodeScaling: { restartDeployments: true },
  gke: { secretName: 'google-credentials' },
  gkeNodePools: { enabled: true },
  provisioningRequests: { enabled: true },
  stateMonitor,
  externalMetrics: {
    enabled: true,
    datadog: { keysSecret: 'datadog' },
    prometheus: { url: 'http://prometheus' },
  },
  watermark: { enabled: true },
};

const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** A chart can read no file outside its folder, and npm packs no links, so it gets copies. */
export function chartInputs(generated) {
  const copies = [...generated, [ALERTS, readFileSync(inProject(ALERTS), 'utf8')]]
    .filter(([path]) => path.startsWith('deploy/'))
    .map(([path, content]) => [
      path.replace(/^deploy\/(datadog-)?/, 'deploy/chart/files/'),
      content,
    ]);
  const schema = `${JSON.stringify(valuesSchema(), null, 2)}\n`;
  return [...copies, ['deploy/chart/values.schema.json', schema]];
}

/** Call it once `chartInputs` are written. */
export async function plainManifests(notice) {
  const { helm } = await findPrograms(['helm'], console.error);
  const render = (values, release = 'vpsie-autoscaler') => {
    const args = ['template', release, inProject('deploy/chart'), '-n', 'kube-system', '-f', '-'];
    const input = JSON.stringify({ ...values, crds: { install: false } });
    const yaml = String(execFileSync(helm, args, { input }));
    return withPodPolicyFirst(parseAllDocuments(yaml, { version: '1.1' }));
  };
  const file = (path, documents) => [path, `# ${notice}\n${documents.map(tidy).join('')}`];

  const everything = render(EVERY_FEATURE);
  const alone = render({ nodeScaling: { enabled: false }, stateMonitor }, 'state-monitor');
  const inMonitoring = from('monitor-namespaces.yaml');
  const isOfTheOperator = (document) =>
    from('rbac/')(document) ||
    (inMonitoring(document) && document.get('kind') !== 'ServiceAccount');
  const policies = (documents) => documents.filter(from('policies.yaml')).map(withoutRelease);
  return [
    // The name sorts last, so kubectl applies them after the CRDs that they refer to.
    file('deploy/crds/write-policies.yaml', policies(everything)),
    file('deploy/state-monitor/write-policies.yaml', policies(alone)),
    file('deploy/manifests/vpsie-autoscaler.yaml', render({})),
    file('deploy/state-monitor/monitoring.yaml', everything.filter(inMonitoring)),
    file('deploy/state-monitor/operator.yaml', alone.filter(isOfTheOperator)),
    ...readdirSync(inProject('deploy/chart/templates/rbac')).map((name) =>
      file(`deploy/rbac/${name}`, everything.filter(from(`rbac/${name}`))),
    ),
  ];
}

/** Helm puts policies last, and this one must be in place before the right that it limits. */
function withPodPolicyFirst(documents) {
  const isPodPolicy = (document) =>
    document.getIn(['metadata', 'labels', 'autoscaler.vpsie.com/guards']) === 'pod-patches';
  return [...documents.filter(isPodPolicy), ...documents.filter((one) => !isPodPolicy(one))];
}

/** Helm begins each document with a comment that names its template. */
function from(template) {
  return (document) =>
    String(document).includes(`# Source: vpsie-autoscaler/templates/${template}`);
}

/** Renames the policies, so that those applied by kubectl never conflict with the chart's. */
function withoutRelease(original) {
  const document = original.clone();
  const guards = document.getIn(['metadata', 'labels', 'autoscaler.vpsie.com/guards']);
  const name = `${guards}.autoscaler.vpsie.com`;
  document.setIn(['metadata', 'name'], name);
  document.deleteIn(['metadata', 'labels', 'app.kubernetes.io/instance']);
  if (document.hasIn(['spec', 'policyName'])) document.setIn(['spec', 'policyName'], name);
  return document;
}

/** Helm's own spacing differs between its versions. */
function tidy(document) {
  visit(document, {
    Scalar(_, scalar) {
      scalar.type = undefined;
    },
    Map(_, map) {
      map.flow = false;
    },
  });
  return (
    document
      .toString({
        lineWidth: 100,
        flowCollectionPadding: false,
        singleQuote: true,
        directives: true,
      })
      .trim() + '\n'
  );
}

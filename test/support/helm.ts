import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Command } from 'commander';
import { parseAllDocuments } from 'yaml';
import { findPrograms } from '../../programs/find.js';
import { projectPath } from '../../sandbox/manifests.js';
import { addWorkerFlags, workerOptions } from '../../workers/options.js';
import { LEAN_ENV } from './lean-env.js';

export const CHART = projectPath('deploy/chart');

const NO_NODES = { nodeScaling: { enabled: false } };
const stateMonitor = { enabled: true, namespaces: ['monitoring', 'agents'] };
const datadog = { keysSecret: 'datadog', site: 'datadoghq.eu' };
const prometheus = { url: 'http://prometheus.example.com' };
const gke = { secretName: 'google', secretNamespace: 'keys' };
const gkeNodePools = { enabled: true };
const watermark = { enabled: true };

/** Values for each feature by itself. */
export const ALONE = {
  'node scaling': {},
  'node scaling on GKE': { vpsie: { enabled: false }, gke: { workloadIdentity: true } },
  'GKE node pools': { ...NO_NODES, gke, gkeNodePools },
  StateMonitor: { ...NO_NODES, stateMonitor },
  Datadog: { ...NO_NODES, externalMetrics: { enabled: true, datadog } },
  Prometheus: { ...NO_NODES, externalMetrics: { enabled: true, prometheus } },
  WatermarkPodAutoscaler: { ...NO_NODES, watermark },
};

export const EVERY_FEATURE = {
  gke,
  gkeNodePools,
  stateMonitor,
  externalMetrics: { enabled: true, datadog, prometheus },
  watermark,
};

const programs = findPrograms(['helm']);

/** With no cluster. Rejects with what Helm printed. */
export async function helm(args: string[], input = '') {
  const env = { ...LEAN_ENV, HOME: '/nonexistent' };
  const running = promisify(execFile)((await programs).helm, args, { env, maxBuffer: Infinity });
  running.child.stdin.on('error', () => {}).end(input);
  return (await running).stdout;
}

export function template(values: object = {}, namespace = 'kube-system') {
  const args = ['template', 'vpsie-autoscaler', CHART, '-n', namespace, '-f', '-'];
  return helm(args, JSON.stringify(values));
}

export async function render(values: object = {}, namespace?: string) {
  const documents = parseAllDocuments(await template(values, namespace), { version: '1.1' });
  const objects = documents.map((document) => document.toJS()).filter(Boolean);
  const all = (kind: string) => objects.filter((object) => object.kind === kind);
  const [deployment] = all('Deployment');
  const pod = deployment.spec.template.spec;
  return { objects, all, deployment, pod, container: pod.containers[0] };
}

/** What the worker makes of a container's arguments and environment. */
export function optionsOf({ args, env }) {
  const command = addWorkerFlags(new Command()).exitOverride().parse(args, { from: 'user' });
  const usual = process.env;
  process.env = Object.fromEntries(env.map(({ name, value = 'from-a-secret' }) => [name, value]));
  try {
    return workerOptions(command);
  } finally {
    process.env = usual;
  }
}

import { existsSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { messageOf, UserError } from '../../core/errors.js';

export type KubeconfigSource = 'flag' | 'KUBECONFIG' | 'in-cluster' | '~/.kube/config';

/** Where a cluster is, and how to prove who we are to it. */
export interface Kubeconfig {
  source: KubeconfigSource;
  context: string;
  server: string;
  /** TLS settings and headers as of now; tokens and certificates rotate. */
  credentials(): Promise<RequestOptions>;
}

export function loadKubeconfig(
  { path, context }: { path?: string; context?: string } = {},
  env: NodeJS.ProcessEnv = process.env,
): Kubeconfig {
  const { source, files } = locate(path, env);
  const config = merge(files.map(readFile));
  if (source === 'in-cluster') loadServiceAccount(config, env);
  if (context) config.setCurrentContext(context);
  const { server, proxyUrl } = clusterOf(config, files.join(', ') || 'the in-cluster config');
  return {
    source,
    context: config.getCurrentContext(),
    server,
    async credentials() {
      const options: RequestOptions = { headers: {} };
      await config.applyToHTTPSOptions(options);
      // The library's agent opens a connection a request, so it is kept only to cross a proxy.
      if (!proxyUrl) delete options.agent;
      return options;
    },
  };
}

function locate(
  path: string | undefined,
  env: NodeJS.ProcessEnv,
): { source: KubeconfigSource; files: string[] } {
  if (path) return { source: 'flag', files: [path] };
  const listed = env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  if (listed.length > 0) {
    const present = listed.filter((file) => existsSync(file));
    return { source: 'KUBECONFIG', files: present.length > 0 ? present : listed };
  }
  if (env.KUBERNETES_SERVICE_HOST) return { source: 'in-cluster', files: [] };
  const usual = join(env.HOME ?? homedir(), '.kube', 'config');
  if (existsSync(usual)) return { source: '~/.kube/config', files: [usual] };
  throw new UserError(
    'No cluster to connect to: pass --kubeconfig, set KUBECONFIG or run in a pod. ' +
      'To try the autoscaler without a cluster, run `vpsie-autoscaler sandbox`.',
  );
}

function loadServiceAccount(config: KubeConfig, env: NodeJS.ProcessEnv): void {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port = '443' } = env;
  // The library would send the token in the clear to ports such as 8080.
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  config.loadFromCluster();
  config.clusters = config.clusters.map((cluster) => ({ ...cluster, server }));
}

function readFile(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromFile(file);
    return config;
  } catch (error) {
    // A YAML error goes on to quote the file, tokens included.
    const cause = error instanceof TypeError ? 'it is empty' : messageOf(error).split('\n')[0];
    throw new UserError(`Cannot read the kubeconfig ${file}: ${cause}`);
  }
}

/** As in kubectl, the first file to give a name wins. The library's own merge refuses repeats. */
function merge(configs: KubeConfig[]): KubeConfig {
  const merged = new KubeConfig();
  merged.loadFromOptions({
    clusters: configs.flatMap(({ clusters }) => clusters),
    users: configs.flatMap(({ users }) => users),
    contexts: configs.flatMap(({ contexts }) => contexts),
    currentContext: configs.find(({ currentContext }) => currentContext)?.currentContext ?? '',
  });
  return merged;
}

function clusterOf(config: KubeConfig, where: string): { server: string; proxyUrl?: string } {
  const context = config.getCurrentContext();
  if (!config.getContextObject(context)) {
    const problem = context ? `no context "${context}"` : 'no current context';
    const names = config.contexts.map(({ name }) => name).join(', ');
    const fix = names ? `Pass --context with one of: ${names}` : 'Is it a kubeconfig?';
    throw new UserError(`There is ${problem} in ${where}. ${fix}`);
  }
  const cluster = config.getCurrentCluster();
  if (!cluster || !/^https?:/.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new UserError(`Context "${context}" in ${where} names no cluster with an https:// URL.`);
  }
  return cluster;
}

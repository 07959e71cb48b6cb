import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve, sep } from 'node:path';
// The library's index would also load a generated client that takes 70 MB.
import * as entries from '@kubernetes/client-node/dist/config_types.js';
import { load } from 'js-yaml';
import { messageOf, UserError } from '../../core/errors.js';
import { proxyUrlOf } from '../http/proxies.js';
import { credentialsOf, type Credentials, type Login } from './login.js';

/** A cluster's address and credentials. */
export interface Kubeconfig {
  source: 'flag' | 'KUBECONFIG' | 'in-cluster' | '~/.kube/config';
  context: string;
  /** The namespace that the context names. */
  namespace: string;
  server: string;
  /** The cluster's `proxy-url`. HTTPS_PROXY is for services outside the cluster. */
  proxy?: string;
  /** TLS settings and headers as of now; tokens and certificates rotate. */
  credentials(): Promise<Credentials>;
}

interface Config {
  clusters: entries.Cluster[];
  users: Login['user'][];
  contexts: entries.Context[];
  current?: string;
}

export const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export function loadKubeconfig(
  { path, context }: { path?: string; context?: string } = {},
  env: NodeJS.ProcessEnv = process.env,
): Kubeconfig {
  const { source, files } = locate(path, env);
  const configs = source === 'in-cluster' ? [serviceAccount(env)] : files.map(readFile);
  const name = context || (configs.find(({ current }) => current)?.current ?? '');
  const where = files.join(', ') || 'the in-cluster config';
  const { namespace, ...login } = loginOf(configs, name, where);
  const { server, proxyUrl } = login.cluster;
  const proxy = proxyUrl && proxyUrlOf(proxyUrl, "The kubeconfig's proxy-url");
  const credentials = (): Promise<Credentials> => credentialsOf(login);
  return { source, context: name, namespace, server, proxy, credentials };
}

function locate(
  path: string | undefined,
  env: NodeJS.ProcessEnv,
): { source: Kubeconfig['source']; files: string[] } {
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

function serviceAccount(env: NodeJS.ProcessEnv): Config {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port = '443' } = env;
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  const name = 'inClusterContext';
  return {
    clusters: [{ name, server, caFile: `${ACCOUNT}/ca.crt`, skipTLSVerify: false }],
    users: [{ name, tokenFile: `${ACCOUNT}/token` }],
    contexts: [{ name, cluster: name, user: name }],
    current: name,
  };
}

function readFile(file: string): Config {
  const beside = (path?: string): string | undefined => path && resolve(dirname(file), path);
  try {
    const raw = load(readFileSync(file, 'utf8')) as Record<string, unknown>;
    return {
      clusters: entries
        .newClusters(raw.clusters)
        .map((cluster) => ({ ...cluster, caFile: beside(cluster.caFile) })),
      users: usersOf(raw.users, beside),
      contexts: entries.newContexts(raw.contexts),
      current: raw['current-context'] as string | undefined,
    };
  } catch (error) {
    // A YAML error goes on to quote the file, tokens included.
    const cause = error instanceof TypeError ? 'it is empty' : messageOf(error).split('\n')[0];
    throw new UserError(`Cannot read the kubeconfig ${file}: ${cause}`);
  }
}

/** The library misses `tokenFile`, and would look for a plugin from our working directory. */
function usersOf(raw: unknown, beside: (path?: string) => string | undefined): Login['user'][] {
  return entries.newUsers(raw).map((user, index) => {
    const tokenFile = (raw as { user?: { tokenFile?: string } }[])[index]?.user?.tokenFile;
    const exec = user.exec as { command?: string } | undefined;
    return {
      ...user,
      certFile: beside(user.certFile),
      keyFile: beside(user.keyFile),
      tokenFile: beside(tokenFile),
      // A bare name is looked up in PATH.
      ...(exec?.command?.includes(sep) && { exec: { ...exec, command: beside(exec.command) } }),
    };
  });
}

/** As in kubectl, the first file to give a name wins. */
function loginOf(configs: Config[], name: string, where: string): Login & { namespace: string } {
  const contexts = configs.flatMap((config) => config.contexts);
  const context = contexts.find((each) => each.name === name);
  if (!context) {
    const problem = name ? `no context "${name}"` : 'no current context';
    const names = contexts.map((each) => each.name).join(', ');
    const fix = names ? `Pass --context with one of: ${names}` : 'Is it a kubeconfig?';
    throw new UserError(`There is ${problem} in ${where}. ${fix}`);
  }
  const cluster = configs
    .flatMap(({ clusters }) => clusters)
    .find((each) => each.name === context.cluster);
  if (!cluster || !/^https?:/.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new UserError(`Context "${name}" in ${where} names no cluster with an https:// URL.`);
  }
  const user = configs.flatMap(({ users }) => users).find((each) => each.name === context.user);
  return {
    cluster,
    user: user ?? { name: context.user },
    namespace: context.namespace ?? 'default',
  };
}

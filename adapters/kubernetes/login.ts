// Authenticates to the API server.
import { readFile } from 'node:fs/promises';
import type { RequestOptions } from 'node:https';
import type { Cluster, KubeConfig, User } from '@kubernetes/client-node';
import { pick } from '../../core/collections.js';
import type { TlsOptions } from '../http/client.js';

export interface Login {
  cluster: Cluster;
  user: User & { tokenFile?: string };
}

export interface Credentials extends TlsOptions {
  headers: Record<string, string>;
}

/** Tokens and certificates are read here. Only other methods load the large client library. */
export async function credentialsOf(login: Login): Promise<Credentials> {
  const { cluster, user } = login;
  const token = user.tokenFile ? (await readFile(user.tokenFile, 'utf8')).trim() : user.token;
  const isHttps = cluster.server.startsWith('https:');
  if (!isHttps || user.exec || user.authProvider || user.username || user.impersonateUser) {
    return byLibrary(login, token);
  }
  return {
    ca: await pem(cluster.caFile, cluster.caData),
    cert: await pem(user.certFile, user.certData),
    key: await pem(user.keyFile, user.keyData),
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    ...(cluster.tlsServerName && { servername: cluster.tlsServerName }),
    ...(cluster.skipTLSVerify && { rejectUnauthorized: false }),
  };
}

async function pem(file?: string, base64?: string): Promise<Buffer | undefined> {
  if (file) return readFile(file);
  return base64 ? Buffer.from(base64, 'base64') : undefined;
}

/** Each login has its own instance, which caches the token from its plugin. */
const libraries = new WeakMap<Login, KubeConfig>();

async function byLibrary(login: Login, token?: string): Promise<Credentials> {
  const library = await import('@kubernetes/client-node');
  const config = libraries.get(login) ?? new library.KubeConfig();
  libraries.set(login, config);
  config.loadFromClusterAndUser(
    { ...login.cluster, proxyUrl: undefined },
    { ...login.user, token },
  );
  const options: RequestOptions = { headers: {} };
  await config.applyToHTTPSOptions(options);
  const { rejectUnauthorized, auth } = options;
  const headers = {
    ...(options.headers as Record<string, string>),
    ...(auth && { Authorization: `Basic ${Buffer.from(auth).toString('base64')}` }),
  };
  return {
    ...pick(options, ['ca', 'cert', 'key', 'servername']),
    headers,
    ...(rejectUnauthorized === false && { rejectUnauthorized }),
  };
}

// Authentication. The API server names the user in headers, and proves itself with a certificate.
import type { IncomingMessage } from 'node:http';
import type { TLSSocket } from 'node:tls';
import { MetricError } from './reader.js';

/** Where the API server publishes how to recognise it. */
export const FRONT_PROXY_CONFIG = {
  namespace: 'kube-system',
  name: 'extension-apiserver-authentication',
};

export interface FrontProxy {
  ca: string;
  /** Empty allows any certificate from the CA. */
  allowedNames: string[];
  userHeaders: string[];
  uidHeaders: string[];
  groupHeaders: string[];
  extraPrefixes: string[];
}

export interface Caller {
  user: string;
  uid?: string;
  groups: string[];
  extra: Record<string, string[]>;
}

/** Undefined when the cluster has no aggregation layer. */
export function toFrontProxy(data: Record<string, string> = {}): FrontProxy | undefined {
  const ca = data['requestheader-client-ca-file'];
  const list = (key: string): string[] =>
    (JSON.parse(data[`requestheader-${key}`] || 'null') as string[] | null) ?? [];
  const headers = (key: string): string[] => list(key).map((name) => name.toLowerCase());
  if (!ca) return undefined;
  return {
    ca,
    allowedNames: list('allowed-names'),
    userHeaders: headers('username-headers'),
    uidHeaders: headers('uid-headers'),
    groupHeaders: headers('group-headers'),
    extraPrefixes: headers('extra-headers-prefix'),
  };
}

/** The connection must have been accepted with `proxy.ca` as its only trusted CA. */
export function authenticate(request: IncomingMessage, proxy: FrontProxy | undefined): Caller {
  if (!proxy || !isFrontProxy(request.socket as TLSSocket, proxy)) {
    throw new MetricError(401, 'Only the Kubernetes API server may call this port');
  }
  const headers = request.headersDistinct;
  const valuesOf = (names: string[]): string[] =>
    names.flatMap((name) => headers[name] ?? []).filter(Boolean);
  const [user] = valuesOf(proxy.userHeaders);
  if (!user) throw new MetricError(401, 'The request names no user');
  const extra = Object.entries(headers).flatMap(([name, values = []]): [string, string[]][] => {
    const prefix = proxy.extraPrefixes.find((each) => name.startsWith(each));
    return prefix ? [[decoded(name.slice(prefix.length)), values]] : [];
  });
  return {
    user,
    uid: valuesOf(proxy.uidHeaders)[0],
    groups: valuesOf(proxy.groupHeaders),
    extra: Object.fromEntries(extra),
  };
}

/** Reading a certificate costs more than the rest of a request, so it is done once a connection. */
const commonNames = new WeakMap<TLSSocket, unknown>();

function isFrontProxy(socket: TLSSocket, { allowedNames }: FrontProxy): boolean {
  if (!socket.authorized) return false;
  if (!commonNames.has(socket)) {
    const { subject } = socket.getPeerCertificate();
    if (!subject) return false;
    commonNames.set(socket, subject.CN);
  }
  return allowedNames.length === 0 || allowedNames.some((name) => name === commonNames.get(socket));
}

function decoded(key: string): string {
  try {
    return decodeURIComponent(key);
  } catch {
    return key;
  }
}

// Which connections a request takes: straight to its server, or through a proxy.
import { BlockList, isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { Agent, EnvHttpProxyAgent, type Dispatcher } from 'undici';
import { isLoopback } from './base-url.js';
import type { Proxies } from './proxies.js';

export type TlsOptions = Pick<
  ConnectionOptions,
  'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'
>;

export interface RouteOptions {
  proxies?: Proxies;
  tls?: TlsOptions;
  /** How many requests may be under way to one server. Unset: any number. */
  connections?: number;
  /** How long an idle connection stays open. Unset: a few seconds. */
  keepAliveTimeout?: number;
}

export class Routes {
  private readonly direct: Agent;
  /** The key is the protocol of the request. */
  private readonly proxied = new Map<string, { agent: Dispatcher; isLocal: boolean }>();
  private readonly directRanges: BlockList;

  constructor({ proxies = {}, tls, ...pooling }: RouteOptions) {
    const { http, https, noProxy = [] } = proxies;
    const options = { ...pooling, connect: tls };
    this.direct = new Agent(options);
    this.directRanges = rangesIn(noProxy);
    for (const [protocol, proxy] of Object.entries({ 'http:': http, 'https:': https })) {
      if (!proxy) continue;
      const agent = new EnvHttpProxyAgent({
        ...options,
        httpProxy: proxy,
        httpsProxy: proxy,
        noProxy: noProxy.join(),
        // Most proxies open a tunnel only to port 443, so plain HTTP is handed to them as it is.
        proxyTunnel: false,
      });
      this.proxied.set(protocol, { agent, isLocal: isLoopback(new URL(proxy)) });
    }
  }

  get agents(): Dispatcher[] {
    return [this.direct, ...[...this.proxied.values()].map(({ agent }) => agent)];
  }

  isProxied(url: URL): boolean {
    return this.to(url) !== this.direct;
  }

  to(url: URL): Dispatcher {
    const proxy = this.proxied.get(url.protocol);
    if (!proxy || isInRanges(url, this.directRanges)) return this.direct;
    // A proxy on another machine cannot reach this one's loopback.
    return isLoopback(url) && !proxy.isLocal ? this.direct : proxy.agent;
  }
}

/** Kubernetes users list ranges such as 10.0.0.0/8, which undici does not read. */
function rangesIn(noProxy: string[]): BlockList {
  const ranges = new BlockList();
  for (const entry of noProxy) {
    const [, address = '', bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
    const longest = isIP(address) === 4 ? 32 : 128;
    if (isIP(address) && Number(bits) <= longest) {
      ranges.addSubnet(address, Number(bits), familyOf(address));
    }
  }
  return ranges;
}

function isInRanges({ hostname }: URL, ranges: BlockList): boolean {
  const address = hostname.replace(/^\[|\]$/g, '');
  return isIP(address) > 0 && ranges.check(address, familyOf(address));
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 4 ? 'ipv4' : 'ipv6';
}
